<mujoco model="biped">
  <compiler angle="radian" inertiafromgeom="false"/>

  <option timestep="0.001">
    <flag island="disable"/>
  </option>

  <default>
    <joint damping="0.1"/>
    <geom contype="0" friction="0.8" material="shell"/>
    <default class="hip">
      <joint actuatorfrcrange="-90 90" armature="0.03"/>
    </default>
    <default class="ankle">
      <joint armature="0.015"/>
    </default>
    <default class="limb">
      <geom type="capsule"/>
    </default>
    <default class="motor">
      <geom material="dark"/>
    </default>
    <default class="trim">
      <geom conaffinity="0" material="dark"/>
    </default>
    <default class="left">
      <geom contype="2"/>
    </default>
    <default class="right">
      <geom conaffinity="3"/>
    </default>
    <default class="pad">
      <geom size="0.015" mass="0.02" material="dark"/>
    </default>
  </default>

  <asset>
    <material name="shell" rgba="0.86 0.88 0.9 1"/>
    <material name="dark" rgba="0.2 0.22 0.26 1"/>
    <material name="accent" rgba="0.95 0.5 0.15 1"/>
  </asset>

  <worldbody>
    <geom name="ground" size="0 0 1" type="plane" contype="1" conaffinity="0"/>
    <body name="torso" pos="0 0 0.82">
      <inertial pos="0.005373417721518987 1.3175115007418785e-18 0.16599683544303798" quat="0.9996370044593383 0 -0.02694177639949667 0" mass="15.800000000000002" diaginertia="0.5603486175763135 0.3610332981107507 0.26098670285252795"/>
      <freejoint name="joints_0"/>
      <geom class="motor" size="0.07 0.07" pos="0 0 -0.01" quat="0.7071067811865476 0.7071067811865475 0 -0" type="capsule" mass="3.4"/>
      <geom class="trim" size="0.06 0.04" pos="0 0 0.08" type="cylinder" mass="1"/>
      <geom size="0.075 0.135 0.12" pos="0 0 0.23" type="box" mass="6.2"/>
      <geom class="trim" size="0.03 0.025" pos="0 0 0.37" type="cylinder" mass="0.15"/>
      <geom size="0.08" pos="0.005 0 0.455" mass="1"/>
      <geom class="trim" size="0.03 0.03" pos="0.058 0 0.465" quat="0.7071067811865476 0.7071067811865475 0 -0" type="capsule" mass="0.05"/>
      <geom class="trim" size="0.052" pos="0 0.185 0.3" mass="0.5" material="accent"/>
      <geom class="limb" size="0.034 0.0966953980290686" pos="-0.015 0.21000000000000002 0.185" quat="0.9956070035386795 0.051936927739272366 0.0779053916089086 -0" mass="0.8"/>
      <geom class="limb" size="0.028 0.09300537618869137" pos="0.045 0.22 0.034999999999999996" quat="0.892009995355298 0 -0.4520156725006792 0" mass="0.5"/>
      <geom class="trim" size="0.036" pos="0.14 0.22 -0.035" mass="0.2"/>
      <geom class="trim" size="0.052" pos="0 -0.185 0.3" mass="0.5" material="accent"/>
      <geom class="limb" size="0.034 0.0966953980290686" pos="-0.015 -0.21000000000000002 0.185" quat="0.9956070035386795 -0.051936927739272366 0.0779053916089086 0" mass="0.8"/>
      <geom class="limb" size="0.028 0.09300537618869137" pos="0.045 -0.22 0.034999999999999996" quat="0.892009995355298 0 -0.4520156725006792 0" mass="0.5"/>
      <geom class="trim" size="0.036" pos="0.14 -0.22 -0.035" mass="0.2"/>
      <site name="imu"/>
      <body name="left_hip" pos="0 0.1 -0.08">
        <inertial pos="0 0 0" mass="0.9" diaginertia="0.0010890000000000001 0.0010890000000000001 0.0010890000000000001"/>
        <joint name="left_hip_pitch" class="hip" range="-1.8 1" axis="0 1 0" actuatorfrclimited="true"/>
        <geom class="motor" size="0.055" mass="0.9"/>
        <body name="left_hip_yoke">
          <inertial pos="0 0 -0.05" mass="0.8" diaginertia="0.0008000000000000001 0.0008000000000000001 0.0008000000000000001"/>
          <joint name="left_hip_roll" class="hip" range="-0.45 0.7" axis="1 0 0" actuatorfrclimited="true"/>
          <geom class="motor" size="0.05" pos="0 0 -0.05" mass="0.8"/>
          <body name="left_thigh">
            <inertial pos="0 0 -0.19" mass="2.4" diaginertia="0.012396323720930236 0.012396323720930236 0.003048602790697674"/>
            <joint name="left_hip_yaw" range="-0.8 0.8" actuatorfrcrange="-60 60" armature="0.02" actuatorfrclimited="true"/>
            <geom class="limb" size="0.052 0.08000000000000002" pos="0 0 -0.19" mass="2.4"/>
            <body name="left_shin" pos="0 0 -0.34">
              <inertial pos="0 0 -0.11333333333333334" mass="2.0999999999999996" diaginertia="0.023539006666666664 0.023371706666666665 0.0018808572413793103"/>
              <joint name="left_knee" range="-0.1 2.3" actuatorfrcrange="-120 120" armature="0.03" axis="0 1 0" actuatorfrclimited="true"/>
              <geom class="trim" size="0.046 0.048" quat="0.7071067811865476 0.7071067811865475 0 -0" type="cylinder" mass="0.7"/>
              <geom class="left" size="0.038 0.11000000000000001" pos="0 0 -0.17" type="capsule" mass="1.4"/>
              <body name="left_ankle" pos="0 0 -0.34">
                <inertial pos="0 0 0" mass="0.2" diaginertia="7.199999999999999e-05 7.199999999999999e-05 7.199999999999999e-05"/>
                <joint name="left_ankle_pitch" class="ankle" range="-1.1 0.7" actuatorfrcrange="-60 60" axis="0 1 0" actuatorfrclimited="true"/>
                <geom class="motor" size="0.03" mass="0.2"/>
                <body name="left_foot">
                  <inertial pos="0.025 0 -0.03791428571428572" quat="0 0.7071067811865489 0 0.7071067811865489" mass="0.7000000000000001" diaginertia="0.005184053333333332 0.004608901523809523 0.000684421523809524"/>
                  <joint name="left_ankle_roll" class="ankle" range="-0.55 0.55" actuatorfrcrange="-30 30" axis="1 0 0" actuatorfrclimited="true"/>
                  <geom class="left" size="0.13 0.05 0.015" pos="0.025 0 -0.037" type="box" mass="0.62" material="accent"/>
                  <geom class="pad" pos="0.14 0.037 -0.045"/>
                  <geom class="pad" pos="0.14 -0.037 -0.045"/>
                  <geom class="pad" pos="-0.09 0.037 -0.045"/>
                  <geom class="pad" pos="-0.09 -0.037 -0.045"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="right_hip" pos="0 -0.1 -0.08">
        <inertial pos="0 0 0" mass="0.9" diaginertia="0.0010890000000000001 0.0010890000000000001 0.0010890000000000001"/>
        <joint name="right_hip_pitch" class="hip" range="-1.8 1" axis="0 1 0" actuatorfrclimited="true"/>
        <geom class="motor" size="0.055" mass="0.9"/>
        <body name="right_hip_yoke">
          <inertial pos="0 0 -0.05" mass="0.8" diaginertia="0.0008000000000000001 0.0008000000000000001 0.0008000000000000001"/>
          <joint name="right_hip_roll" class="hip" range="-0.7 0.45" axis="1 0 0" actuatorfrclimited="true"/>
          <geom class="motor" size="0.05" pos="0 0 -0.05" mass="0.8"/>
          <body name="right_thigh">
            <inertial pos="0 0 -0.19" mass="2.4" diaginertia="0.012396323720930236 0.012396323720930236 0.003048602790697674"/>
            <joint name="right_hip_yaw" range="-0.8 0.8" actuatorfrcrange="-60 60" armature="0.02" actuatorfrclimited="true"/>
            <geom class="limb" size="0.052 0.08000000000000002" pos="0 0 -0.19" mass="2.4"/>
            <body name="right_shin" pos="0 0 -0.34">
              <inertial pos="0 0 -0.11333333333333334" mass="2.0999999999999996" diaginertia="0.023539006666666664 0.023371706666666665 0.0018808572413793103"/>
              <joint name="right_knee" range="-0.1 2.3" actuatorfrcrange="-120 120" armature="0.03" axis="0 1 0" actuatorfrclimited="true"/>
              <geom class="trim" size="0.046 0.048" quat="0.7071067811865476 0.7071067811865475 0 -0" type="cylinder" mass="0.7"/>
              <geom class="right" size="0.038 0.11000000000000001" pos="0 0 -0.17" type="capsule" mass="1.4"/>
              <body name="right_ankle" pos="0 0 -0.34">
                <inertial pos="0 0 0" mass="0.2" diaginertia="7.199999999999999e-05 7.199999999999999e-05 7.199999999999999e-05"/>
                <joint name="right_ankle_pitch" class="ankle" range="-1.1 0.7" actuatorfrcrange="-60 60" axis="0 1 0" actuatorfrclimited="true"/>
                <geom class="motor" size="0.03" mass="0.2"/>
                <body name="right_foot">
                  <inertial pos="0.025 0 -0.03791428571428572" quat="0 0.7071067811865489 0 0.7071067811865489" mass="0.7000000000000001" diaginertia="0.005184053333333332 0.004608901523809523 0.000684421523809524"/>
                  <joint name="right_ankle_roll" class="ankle" range="-0.55 0.55" actuatorfrcrange="-30 30" axis="1 0 0" actuatorfrclimited="true"/>
                  <geom class="right" size="0.13 0.05 0.015" pos="0.025 0 -0.037" type="box" mass="0.62" material="accent"/>
                  <geom class="pad" pos="0.14 0.037 -0.045"/>
                  <geom class="pad" pos="0.14 -0.037 -0.045"/>
                  <geom class="pad" pos="-0.09 0.037 -0.045"/>
                  <geom class="pad" pos="-0.09 -0.037 -0.045"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <custom>
    <text name="harness"><![CDATA[{"feet": [], "imu": "imu", "actuated": ["left_hip_pitch", "left_hip_roll", "left_hip_yaw", "left_knee", "left_ankle_pitch", "left_ankle_roll", "right_hip_pitch", "right_hip_roll", "right_hip_yaw", "right_knee", "right_ankle_pitch", "right_ankle_roll"], "speed_limits": {}, "notes": [], "strengths": {}, "delay": 0.0}]]></text>
  </custom>
</mujoco>
