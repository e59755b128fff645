<!-- A 30 kg humanoid with six joints a leg. Pelvis, torso, head and arms are one rigid body. -->
<mujoco model="biped">
  <compiler angle="radian"/>
  <option timestep="0.001">
    <flag island="disable"/>
  </option>

  <asset>
    <material name="shell" rgba="0.86 0.88 0.9 1"/>
    <material name="dark" rgba="0.2 0.22 0.26 1"/>
    <material name="accent" rgba="0.95 0.5 0.15 1"/>
  </asset>

  <!-- Collision bits: 1 is the ground, which every link touches; 2 keeps the lower legs out of each other. -->
  <default>
    <joint damping="0.1"/>
    <geom contype="0" conaffinity="1" friction="0.8" material="shell"/>
    <default class="hip"><joint armature="0.03" actuatorfrcrange="-90 90"/></default>
    <default class="ankle"><joint armature="0.015"/></default>
    <default class="limb"><geom type="capsule"/></default>
    <default class="motor"><geom material="dark"/></default>
    <default class="trim"><geom conaffinity="0" material="dark"/></default>
    <default class="left"><geom contype="2"/></default>
    <default class="right"><geom conaffinity="3"/></default>
    <!-- Engines agree on where a sphere touches, which they do not for a flat sole. -->
    <default class="pad"><geom size="0.015" mass="0.02" material="dark"/></default>
  </default>

  <worldbody>
    <geom name="floor" type="plane" size="0 0 1" contype="1" conaffinity="0"/>
    <body name="torso" pos="0 0 0.82">
      <freejoint/>
      <site name="imu"/>
      <!-- Pelvis, waist and chest -->
      <geom class="motor" type="capsule" fromto="0 -0.07 -0.01 0 0.07 -0.01" size="0.07" mass="3.4"/>
      <geom class="trim" type="cylinder" pos="0 0 0.08" size="0.06 0.04" mass="1"/>
      <geom type="box" pos="0 0 0.23" size="0.075 0.135 0.12" mass="6.2"/>
      <!-- Neck, head and visor -->
      <geom class="trim" type="cylinder" pos="0 0 0.37" size="0.03 0.025" mass="0.15"/>
      <geom pos="0.005 0 0.455" size="0.08" mass="1"/>
      <geom class="trim" type="capsule" fromto="0.058 -0.03 0.465 0.058 0.03 0.465" size="0.03" mass="0.05"/>
      <!-- Left arm -->
      <geom class="trim" pos="0 0.185 0.3" size="0.052" mass="0.5" material="accent"/>
      <geom class="limb" fromto="0 0.2 0.28 -0.03 0.22 0.09" size="0.034" mass="0.8"/>
      <geom class="limb" fromto="-0.03 0.22 0.09 0.12 0.22 -0.02" size="0.028" mass="0.5"/>
      <geom class="trim" pos="0.14 0.22 -0.035" size="0.036" mass="0.2"/>
      <!-- Right arm -->
      <geom class="trim" pos="0 -0.185 0.3" size="0.052" mass="0.5" material="accent"/>
      <geom class="limb" fromto="0 -0.2 0.28 -0.03 -0.22 0.09" size="0.034" mass="0.8"/>
      <geom class="limb" fromto="-0.03 -0.22 0.09 0.12 -0.22 -0.02" size="0.028" mass="0.5"/>
      <geom class="trim" pos="0.14 -0.22 -0.035" size="0.036" mass="0.2"/>

      <body name="left_hip" pos="0 0.1 -0.08">
        <joint name="left_hip_pitch" class="hip" axis="0 1 0" range="-1.8 1"/>
        <geom class="motor" size="0.055" mass="0.9"/>
        <body name="left_hip_yoke">
          <joint name="left_hip_roll" class="hip" axis="1 0 0" range="-0.45 0.7"/>
          <geom class="motor" pos="0 0 -0.05" size="0.05" mass="0.8"/>
          <body name="left_thigh">
            <joint name="left_hip_yaw" axis="0 0 1" range="-0.8 0.8" armature="0.02" actuatorfrcrange="-60 60"/>
            <geom class="limb" fromto="0 0 -0.11 0 0 -0.27" size="0.052" mass="2.4"/>
            <body name="left_shin" pos="0 0 -0.34">
              <joint name="left_knee" axis="0 1 0" range="-0.1 2.3" armature="0.03" actuatorfrcrange="-120 120"/>
              <geom class="trim" type="cylinder" fromto="0 -0.048 0 0 0.048 0" size="0.046" mass="0.7"/>
              <geom class="left" type="capsule" fromto="0 0 -0.06 0 0 -0.28" size="0.038" mass="1.4"/>
              <body name="left_ankle" pos="0 0 -0.34">
                <joint name="left_ankle_pitch" class="ankle" axis="0 1 0" range="-1.1 0.7" actuatorfrcrange="-60 60"/>
                <geom class="motor" size="0.03" mass="0.2"/>
                <body name="left_foot">
                  <joint name="left_ankle_roll" class="ankle" axis="1 0 0" range="-0.55 0.55" actuatorfrcrange="-30 30"/>
                  <geom class="left" type="box" pos="0.025 0 -0.037" size="0.13 0.05 0.015" mass="0.62" material="accent"/>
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
        <joint name="right_hip_pitch" class="hip" axis="0 1 0" range="-1.8 1"/>
        <geom class="motor" size="0.055" mass="0.9"/>
        <body name="right_hip_yoke">
          <joint name="right_hip_roll" class="hip" axis="1 0 0" range="-0.7 0.45"/>
          <geom class="motor" pos="0 0 -0.05" size="0.05" mass="0.8"/>
          <body name="right_thigh">
            <joint name="right_hip_yaw" axis="0 0 1" range="-0.8 0.8" armature="0.02" actuatorfrcrange="-60 60"/>
            <geom class="limb" fromto="0 0 -0.11 0 0 -0.27" size="0.052" mass="2.4"/>
            <body name="right_shin" pos="0 0 -0.34">
              <joint name="right_knee" axis="0 1 0" range="-0.1 2.3" armature="0.03" actuatorfrcrange="-120 120"/>
              <geom class="trim" type="cylinder" fromto="0 -0.048 0 0 0.048 0" size="0.046" mass="0.7"/>
              <geom class="right" type="capsule" fromto="0 0 -0.06 0 0 -0.28" size="0.038" mass="1.4"/>
              <body name="right_ankle" pos="0 0 -0.34">
                <joint name="right_ankle_pitch" class="ankle" axis="0 1 0" range="-1.1 0.7" actuatorfrcrange="-60 60"/>
                <geom class="motor" size="0.03" mass="0.2"/>
                <body name="right_foot">
                  <joint name="right_ankle_roll" class="ankle" axis="1 0 0" range="-0.55 0.55" actuatorfrcrange="-30 30"/>
                  <geom class="right" type="box" pos="0.025 0 -0.037" size="0.13 0.05 0.015" mass="0.62" material="accent"/>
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
</mujoco>
