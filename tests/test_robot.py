"""Robots as vendors ship them."""

import mujoco
import numpy as np
import pytest
from toys import TABLE

from harness.engines import ENGINES
from harness.errors import SetupError
from harness.robot import Feature, RobotSpec, load_robot

TETRAHEDRON = "v 0 0 0\nv 0.1 0 0\nv 0 0.1 0\nv 0 0 0.1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
INERTIAL = '<inertial><mass value="{}"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>'
LEG = """
  <link name="{side}_leg">{inertial}
    <visual><geometry><mesh filename="package://bot/missing.dae"/></geometry></visual></link>
  <link name="{side}_foot">
    <collision><geometry><mesh filename="package://bot/meshes/foot.obj"/></geometry></collision>
  </link>
  <joint name="{side}_hip" type="revolute">
    <parent link="trunk"/><child link="{side}_leg"/><origin xyz="0 {y} 0"/><axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" effort="30" velocity="12"/><dynamics damping="0.2"/>
  </joint>
  <joint name="{side}_ankle" type="fixed">
    <parent link="{side}_leg"/><child link="{side}_foot"/><origin xyz="0 0 -0.4"/>
  </joint>"""
URDF = f"""<?xml version="1.0"?>
<!-- exported -- do not edit -->
<robot name="bot">
  <link name="root"/>
  <link name="trunk">{INERTIAL.format(5)}</link>
  <link name="imu_link"/>
  <joint name="a" type="fixed"><parent link="root"/><child link="trunk"/></joint>
  <joint name="b" type="fixed"><parent link="trunk"/><child link="imu_link"/><origin xyz="0.1 0 0"/></joint>
  {"".join(LEG.format(side=side, y=y, inertial=INERTIAL.format(1)) for side, y in (("left", 0.1), ("right", -0.1)))}
</robot>"""
FLOOR = '<geom name="floor" type="plane" size="0 0 1" {}/>'


@pytest.fixture
def urdf(tmp_path):
    """In a package whose folder has another name."""
    for folder, name, text in ("meshes", "foot.obj", TETRAHEDRON), ("urdf", "bot.urdf", URDF):
        (tmp_path / "bot-main" / folder).mkdir(parents=True)
        (tmp_path / "bot-main" / folder / name).write_text(text)
    return tmp_path / "bot-main" / "urdf" / "bot.urdf"


@pytest.fixture
def table(tmp_path):
    def load(*edits, **stated):
        text = TABLE
        for old, new in edits:
            assert old in text
            text = text.replace(old, new, 1)
        (tmp_path / "table.xml").write_text(text)
        return load_robot(RobotSpec(file=tmp_path / "table.xml", **stated))

    return load


def test_a_vendor_urdf(urdf):
    robot = load_robot(urdf)
    assert robot.mass == pytest.approx(7, abs=1e-4)  # links without inertia weigh nothing
    assert robot.foot_names == ["left_leg", "right_leg"]
    assert robot.frame("imu").pos == pytest.approx([0.1, 0, 0])
    hip = robot.joints[0]
    assert (hip.torque_limit, hip.speed_limit, hip.damping, hip.armature) == (30, 12, 0.2, 0)


def test_a_urdf_with_a_world_link_and_an_impossible_inertia(urdf):
    text = URDF.replace('"root"', '"world"').replace('"a" type="fixed"', '"a" type="floating"')
    urdf.write_text(text.replace('ixz="0"', 'ixz="0.01"', 1).replace('iyy="0.01"', 'iyy="0.003"', 1))
    robot = load_robot(urdf)
    assert (robot.links[0].name, len(robot.joints)) == ("trunk", 2)
    assert any("trunk" in note and "inertia" in note for note in robot.notes)


def test_a_robot_file_states_what_a_urdf_cannot(urdf):
    stated = urdf.with_name("bot.yaml")
    stated.write_text(
        "file: bot.urdf\narmature: {'*': 1e-2, left_hip: 0.03}\njoint_friction: 0.1\nfeet: [right_foot]\nimu: trunk"
    )
    robot = load_robot(stated)
    assert robot.joint_values("armature").tolist() == [0.03, 0.01]
    assert robot.joint_values("friction").tolist() == [0.1, 0.1]
    assert robot.foot_names == ["right_leg"]
    assert not robot.frame("imu").pos.any()


def test_a_missing_collision_mesh_is_named(urdf):
    (urdf.parents[1] / "meshes" / "foot.obj").unlink()
    with pytest.raises(SetupError, match=r"bot\.urdf.*foot\.obj"):
        load_robot(urdf)


def test_missing_visual_meshes_and_textures_do_not_stop_physics(table):
    assets = '<asset><mesh name="skin" file="gone.stl"/><texture name="t" type="2d" file="gone.png"/></asset>'
    skin = '<geom type="mesh" mesh="skin" contype="0" conaffinity="0" density="0"/><geom type="box"'
    assert table(("<worldbody>", assets + "<worldbody>"), ('<geom type="box"', skin)).mass == pytest.approx(4.8)


def test_mjcf_is_known_by_its_content(tmp_path):
    (tmp_path / "TABLE.MJCF").write_text(TABLE)
    assert load_robot(tmp_path / "TABLE.MJCF").name == "table"


def test_props_are_left_out_and_listed(table):
    props = '<geom name="wall" size="1"/><body><freejoint/><geom name="ball" size="0.1"/></body>'
    robot = table(("<worldbody>", "<worldbody>" + FLOOR.format("") + props))
    assert (robot.mass, len(robot.links)) == (pytest.approx(4.8), 5)
    assert "wall, ball" in robot.notes[0]


@pytest.mark.parametrize(
    ("floor", "expected"), [('friction="0.3"', 1), ('friction="1.4"', 1.4), ('friction="0.3" priority="1"', 0.3)]
)
def test_friction_is_the_effective_coefficient(table, floor, expected):
    robot = table(("<worldbody>", "<worldbody>" + FLOOR.format(floor)))
    assert robot.links[robot.feet[0]].sole.friction == pytest.approx(expected)


def test_torque_limits_come_from_whichever_element_states_them(table):
    actuators = """<actuator><motor joint="fl_hip" gear="5" ctrlrange="-1 1"/><motor joint="fr_hip" ctrlrange="-50 50"/>
        <position joint="rl_hip" kp="9" ctrlrange="-1 1" forcerange="-7 7"/></actuator></mujoco>"""
    robot = table(("</mujoco>", actuators))
    assert robot.joint_values("torque_limit").tolist() == [5, 20, 7, 20]
    assert robot.joint_values("actuated").tolist() == [1, 1, 1, 0]


def test_a_closed_chain_runs_only_where_it_can_be_held(table):
    robot = table(("</mujoco>", '<equality><joint joint1="fl_hip" joint2="fr_hip"/></equality></mujoco>'))
    assert robot.features == {Feature.CLOSED_CHAIN}
    assert ENGINES["mujoco"].cannot_hold(robot) is None
    assert "closed chain" in ENGINES["pybullet"].cannot_hold(robot)


@pytest.mark.parametrize(
    ("edits", "stated", "message"),
    [
        ([("</mujoco>", "")], {}, r"table\.xml: the robot does not compile"),
        ([('mass="4"', 'mas="4"')], {}, "does not compile.*mas"),
        ([('<body name="top">', '<body name="top"><joint type="slide"/>')], {}, "1 degrees of freedom"),
        ([("0 0 -0.18", "0 0 -0.1")], {}, "cannot tell the feet.*fl, fr, rl, rr"),
        ([], {"feet": ("fl", "fx")}, "unknown body or site 'fx'. Did you mean"),
        ([], {"base": "fl"}, "must be the root"),
        ([], {"armature": {"knee*": 1}}, r"armature: unknown joint 'knee\*'"),
    ],
)
def test_a_bad_robot_is_refused(table, edits, stated, message):
    with pytest.raises(SetupError, match=message):
        table(*edits, **stated)


@pytest.mark.parametrize("name", ["playground_g1", "playground_go1", "rl_sar_go2_himloco", "limx_tron1_pf"])
def test_loading_changes_no_physics(corpus, name):
    """Dropped limp, the vendor's model and ours land in the same pose."""
    scene = corpus / name / "model" / "scene.xml"
    poses = []
    for model in mujoco.MjModel.from_xml_path(str(scene)), mujoco.MjModel.from_xml_string(load_robot(scene).mjcf):
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ACTUATION
        data = mujoco.MjData(model)
        mujoco.mj_step(model, data, 400)
        poses.append(data.qpos)
    np.testing.assert_allclose(*poses, atol=1e-9)


@pytest.mark.parametrize(
    ("file", "mass", "feet"),
    [
        ("unitree_rl_gym_g1/model/g1_12dof.urdf", 32.107, "ankle_roll_link"),
        ("humanoid_gym_xbot/model/scene.xml", 52.706, "ankle_roll_link"),
        ("legged_gym_a1_heightscan/model/a1.urdf", 12.454, "calf"),
    ],
)
def test_public_robots(corpus, file, mass, feet):
    robot = load_robot(corpus / file)
    assert (robot.mass, len(robot.joints)) == (pytest.approx(mass, abs=1e-3), 12)
    assert all(name.endswith(feet) for name in robot.foot_names)


def test_a_class_may_name_a_material_that_none_of_its_shapes_uses(table):
    defaults = (
        '<default><default class="shown"><geom material="undefined" contype="0" conaffinity="0"/></default></default>'
    )
    ball = '<body name="top"><geom class="shown" material="" size="0.01" mass="0"/>'
    robot = table(("<worldbody>", f"{defaults}<worldbody>"), ('<body name="top">', ball))
    assert robot.mass == pytest.approx(table().mass)
