"""The readers of other stacks' configs."""

import hashlib
import shutil

import numpy as np
import onnx
import pytest
import safetensors.numpy
from graphs import LEGS, save_graph, save_linear, save_yaml

from harness.analysis.lint import lint
from harness.analysis.verify import trace_parity
from harness.errors import SetupError
from harness.files import read_yaml
from harness.rollout import load_subject, simulate
from harness.scenario import Scenario, Terrain, Walk

G1, GO2 = "playground_g1/model/scene.xml", "rl_sar_go2_himloco/model/scene.xml"


@pytest.fixture
def config(corpus):
    return lambda name: read_yaml(corpus / name, "config")


def chain_robot(path, *limbs):
    """A robot that has little but joint names: each limb is a chain, and the first two are its legs."""

    def limb(names, y, z):
        link = f'<body pos="0 {y} {z}"><joint name="{{}}" axis="0 1 0" armature="0.01"/><geom size="0.01"/>'
        return "".join(map(link.format, names)) + "</body>" * len(names)

    chains = "".join(limb(names, 0.02 * (-1) ** i, -0.1 if i < 2 else 0.1) for i, names in enumerate(limbs))
    path.write_text(f'<mujoco><worldbody><body><freejoint/><geom size="0.1"/>{chains}</body></worldbody></mujoco>')
    return path


@pytest.mark.parametrize(
    ("name", "policy", "places"),
    [
        ("unitree_rl_lab_g1", "v0/exported/policy.onnx", {"deploy.yaml": "v0/params/deploy.yaml"}),
        (
            "rl_sar_go2_himloco",
            "go2/him/himloco.onnx",
            {"config.yaml": "go2/him/config.yaml", "base.yaml": "go2/base.yaml"},
        ),
        ("unitree_rl_gym_g1", "pre_train/g1/motion.onnx", {"g1.yaml": "deploy_mujoco/configs/g1.yaml"}),
    ],
)
def test_configs_are_found_in_upstreams_folders(corpus, bundle, tmp_path, name, policy, places):
    for source, place in (places | {"policy.onnx": policy}).items():
        (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(corpus / name / source, tmp_path / place)
    subject = load_subject(tmp_path / policy, robot=corpus / name / "model/scene.xml")
    native = bundle(name)  # from policies/public, or for rl_sar from the flat folder of the corpus
    assert subject.contract.source("kp").startswith(str(tmp_path))
    np.testing.assert_array_equal([subject.wiring.kp, subject.wiring.kd], [native.wiring.kp, native.wiring.kd])
    assert all(parity.passed for parity in trace_parity(subject, corpus / name / "golden.npz"))
    trials = Scenario(Walk(0.5), seconds=0.5).trials(1)
    np.testing.assert_array_equal(*(simulate(each, "mujoco", trials)[0].target for each in (subject, native)))


def test_mjlab_needs_its_rate_from_one_line_or_from_the_training_log(corpus, tmp_path):
    policy, robot = (
        shutil.copy(corpus / "mjlab_anymal_c/policy.onnx", tmp_path),
        corpus / "mjlab_anymal_c/model/scene.xml",
    )
    with pytest.raises(SetupError, match=r"(?s)`control_hz: 50`.*Add that to .*policy\.yaml"):
        load_subject(policy, robot=robot)
    save_yaml(tmp_path / "params/env.yaml", {"decimation": 10**400, "sim": {"mujoco": {"timestep": 0.005}}})
    with pytest.raises(SetupError, match="decimation"):
        load_subject(policy, robot=robot)
    save_yaml(tmp_path / "params/env.yaml", {"decimation": 8, "sim": {"mujoco": {"timestep": 0.005}}})
    assert load_subject(policy, robot=robot).contract.control_hz == 25
    save_yaml(tmp_path / "policy.yaml", {"control_hz": 50})
    subject = load_subject(policy, robot=robot)
    assert subject.contract.control_hz == 50
    assert "`control_hz` is 50" in lint(subject)[0]


@pytest.mark.parametrize(
    "keys",
    [
        {
            "observation_terms_scale": "1.000;2.000;3.000,0.050",
            "observation_terms_clip": "-inf;inf,-5.000;5.000",
            "observation_terms_history_length": "0.000,3.000",
        },
        {
            "observation_term_scale": "[1.0, 2.0, 3.0],0.050",
            "observation_term_clip": "[-inf, inf],[-5.0, 5.0]",
            "observation_history_lengths": "1.000,3.000",
        },
    ],
)
def test_onnx_metadata_with_scales_clips_and_history(corpus, tmp_path, keys):
    metadata = {
        "joint_names": ",".join(LEGS),
        "joint_stiffness": ",".join(["20.000"] * 12),
        "joint_damping": ",".join(["1.000"] * 12),
        "default_joint_pos": ",".join(["0.000", "0.800", "-1.500"] * 4),
        "action_scale": "0.5",
        "observation_names": "command,joint_vel",
    }
    save_yaml(tmp_path / "policy.yaml", {"control_hz": 50})
    policy = save_linear(tmp_path / "policy.onnx", 3 + 3 * 12, metadata=metadata | keys)
    command, speeds = load_subject(policy, robot=corpus / GO2).contract.observation.terms
    assert (command.scale, command.clip, command.history) == ((1, 2, 3), None, 1)
    assert (speeds.scale, speeds.clip, speeds.history) == (0.05, (-5, 5), None)


def test_unitree_rl_gyms_robot_form_holds_the_arms(corpus, config, tmp_path):
    data = config("unitree_rl_gym_g1/g1.yaml") | {
        "control_dt": 0.02,
        "leg_joint2motor_idx": list(range(12)),
        "arm_waist_joint2motor_idx": list(range(12, 29)),
        "arm_waist_kps": [300] * 3 + [20] * 14,
        "arm_waist_kds": [1] * 17,
        "arm_waist_target": [0.1] + [0] * 16,
        "max_cmd": [0.8, 0.5, 1.57],
    }
    subject = load_subject(
        corpus / "unitree_rl_gym_g1/policy.onnx", save_yaml(tmp_path / "real.yaml", data), corpus / G1
    )
    assert subject.contract.joints == tuple(subject.robot.joint_names[:12])
    assert dict(subject.contract.held_joints["waist_yaw_joint"]) == {"position": 0.1, "kp": 300, "kd": 1}
    assert subject.contract.commands.vx == (-0.8, 0.8)


def deploy(motors, **keys):
    joints, term = len(motors), {"params": {}, "clip": None, "scale": None, "history_length": 1}
    return {
        "joint_ids_map": motors,
        "step_dt": 0.02,
        "stiffness": [100 + motor for motor in range(max(motors) + 1)],
        "damping": [1] * (max(motors) + 1),
        "default_joint_pos": [0] * joints,
        "actions": {"JointPositionAction": {"scale": [0.25] * joints, "offset": [0] * joints}},
        "observations": {"joint_pos_rel": term},
    } | keys


@pytest.mark.parametrize(
    ("leg", "motors", "first"),
    [
        ("hip_pitch hip_roll hip_yaw knee ankle_pitch ankle_roll", list(range(12)), "left_hip_pitch_joint"),
        ("hip_yaw hip_pitch hip_roll knee ankle_pitch ankle_roll", list(range(12)), "left_hip_yaw_joint"),
        ("hip_yaw hip_roll hip_pitch knee ankle", [7, 3, 4, 5, 10, 8, 0, 1, 2, 11], "left_hip_yaw_joint"),
    ],
    ids=["G1", "H1-2", "H1"],
)
def test_the_motor_table_is_the_robots_own(tmp_path, leg, motors, first):
    legs = [[f"{side}_{name}_joint" for name in leg.split()] for side in ("left", "right")]
    save_yaml(tmp_path / "deploy.yaml", deploy(motors))
    policy = save_linear(tmp_path / "policy.onnx", len(motors), len(motors))
    subject = load_subject(policy, robot=chain_robot(tmp_path / "robot.xml", *legs))
    assert subject.contract.joints[0] == first
    assert list(subject.contract.joints) == legs[0] + legs[1]
    assert subject.wiring.kp.tolist() == [100 + motor for motor in motors]


def test_unitrees_groups_and_switches(corpus, tmp_path):
    term = {"params": {"asset_cfg": {"joint_ids": [1, 0]}}, "clip": [-1, 1], "scale": [0.5, 0.5], "history_length": 2}
    groups = {
        "past": {"use_gym_history": True, "scale_first": True, "joint_vel_rel": term},
        "now": {"velocity_commands": {"params": {}}},
    }
    save_yaml(tmp_path / "deploy.yaml", deploy(list(range(12)), observations=groups))
    nodes = [("Concat", ["past", "past", "past"], "actions", {"axis": 1})]
    policy = save_graph(tmp_path / "policy.onnx", {"now": [1, 3], "past": [1, 4]}, ["actions"], nodes)
    observation = load_subject(policy, robot=corpus / GO2).contract.observation
    assert observation.history.layout == "per_frame"
    assert observation.terms[0].clip == (-2, 2)
    assert observation.terms[0].options == {"joints": ["FR_thigh_joint", "FR_hip_joint"]}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"default_joint_pos": [0] * 11}, "`default_joint_pos` has 11 values for 12 joints"),
        ({"stiffness": [1] * 5}, "`stiffness` has 5 values, but `joint_ids_map` needs 12"),
        ({"observations": {"base_ang_vel": {"params": {}}}}, "takes 12 values.* has 3"),
        ({"observations": {"gravity": {"params": {}}}}, "observation.terms.gravity: it is no term"),
        ({"actions": {"JointVelocityAction": {}}}, "wheels are not supported"),
        ({"actions": {"JointEffortAction": {}}}, "torque actions are not supported"),
        ({"joint_ids_map": list(range(29))}, "not those of G1, H1, H1-2 or Go2"),
        ({"step_dt": "fast"}, "step_dt: .* not 'fast'"),
    ],
)
def test_a_config_that_does_not_fit_is_refused(corpus, tmp_path, keys, message):
    save_yaml(tmp_path / "deploy.yaml", deploy(list(range(12))) | keys)
    with pytest.raises(SetupError, match=message):
        load_subject(save_linear(tmp_path / "policy.onnx", 12), robot=corpus / GO2)


def test_an_unknown_term_can_be_explained_and_rival_configs_must_be_chosen_between(corpus, tmp_path):
    data = deploy(list(range(12)), observations={"imu_down": {"params": {}, "scale": [2, 2, 2]}})
    save_yaml(tmp_path / "deploy.yaml", data)
    save_yaml(tmp_path / "policy.yaml", {"observation": {"terms": {"imu_down": "gravity"}}})
    policy = save_linear(tmp_path / "policy.onnx", 3)
    (term,) = load_subject(policy, robot=corpus / GO2).contract.observation.terms
    assert (term.term, term.scale) == ("gravity", 2)
    save_yaml(tmp_path / "old.yaml", data)
    with pytest.raises(SetupError, match=r"several configs.*deploy\.yaml.*old\.yaml"):
        load_subject(policy, robot=corpus / GO2)


def test_another_policys_config_is_not_borrowed(corpus, tmp_path):
    save_yaml(tmp_path / "trot.yaml", deploy(list(range(12))))
    load_subject(save_linear(tmp_path / "trot.onnx", 12), robot=corpus / GO2)
    with pytest.raises(SetupError, match="no contract"):
        load_subject(save_linear(tmp_path / "bound.onnx", 12), robot=corpus / GO2)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"wheel_indices": [2]}, r"wheels \(FL_calf_joint\) are not supported"),
        ({"observations_history": [0, 1, 5]}, "evenly spaced"),
        ({"observations_history": [0, 1]}, "takes 270 values.* has 90"),
        ({"joint_mapping": [12] * 12}, "`joint_mapping` holds 12"),
    ],
)
def test_rl_sar_refusals(corpus, config, tmp_path, keys, message):
    shutil.copy(corpus / "rl_sar_go2_himloco/base.yaml", tmp_path)
    path = save_yaml(
        tmp_path / "config.yaml", {"go2/x": config("rl_sar_go2_himloco/config.yaml")["go2/himloco"] | keys}
    )
    with pytest.raises(SetupError, match=message):
        load_subject(corpus / "rl_sar_go2_himloco/policy.onnx", path, corpus / GO2)


@pytest.mark.parametrize(
    ("file", "width", "actions"),
    [
        ("agile_iodesc_g1/unitree_g1_velocity_history.yaml", 255, 14),
        ("agile_iodesc_g1/unitree_g1_velocity_height_recurrent_student.yaml", 80, 12),
        ("agile_iodesc_g1/unitree_g1_velocity_height_teacher.yaml", 83, 12),
        ("agile_iodesc_t1/booster_t1_velocity_v0.yaml", 225, 12),
    ],
)
def test_isaac_descriptors_give_their_stated_width(corpus, config, tmp_path, file, width, actions):
    stated = config(f"formats/{file}")["articulations"]["robot"]
    names = stated["joint_names"]
    robot = corpus / G1 if "g1" in file else chain_robot(tmp_path / "t1.xml", names[:11], names[11:22], names[22:])
    shutil.copy(corpus / "formats" / file, tmp_path / "policy.yaml")
    save_yaml(tmp_path / "policy.contract.yaml", {"commands": {"extra": [0.72]}})
    subject = load_subject(save_linear(tmp_path / "policy.onnx", width, actions), robot=robot)
    assert len(subject.controller([Terrain()]).observer.layout) == width
    assert len(subject.contract.held_joints) == len(names) - actions
    assert dict(zip(subject.robot.joint_names, subject.wiring.kp, strict=True)) == pytest.approx(
        dict(zip(names, stated["default_joint_stiffness"], strict=True))
    )


def isaac_env(**actuator):
    def term(function, **keys):
        return {"func": f"isaaclab.envs.mdp.observations:{function}", "params": {}, "history_length": 0} | keys

    motor = {"class_type": "isaaclab.actuators:DCMotor", "joint_names_expr": [".*"], "stiffness": 25, "damping": 0.5}
    motor |= {"effort_limit": 30, "saturation_effort": 60, "velocity_limit": 20, "armature": 0.02} | actuator
    grid = {"size": [1.6, 1.0], "resolution": 0.1, "ordering": "xy"}
    action = {"class_type": "isaaclab:JointPositionAction", "joint_names": [".*"], "use_default_offset": True}
    return {
        "decimation": 4,
        "sim": {"dt": 0.005},
        "scene": {
            "robot": {"init_state": {"joint_pos": {".*thigh.*": 0.8, ".*calf.*": -1.5}}, "actuators": {"legs": motor}},
            "height_scanner": {"prim_path": "/Robot/base", "offset": {"pos": [0, 0, 20]}, "pattern_cfg": grid},
        },
        "observations": {
            "policy": {
                "enable_corruption": True,
                "base_lin_vel": None,
                "joint_pos": term("joint_pos_rel", history_length=2),
                "scan": term("height_scan", clip=[-1, 1]),
            }
        },
        "actions": {"joint_pos": action | {"scale": {".*hip.*": 0.125, ".*(thigh|calf).*": 0.25}}},
        "commands": {"base_velocity": {"ranges": {"lin_vel_x": [-1, 2], "lin_vel_y": [0, 0], "ang_vel_z": [-1, 1]}}},
    }


def test_isaacs_env_runs_only_once_the_joint_order_is_given(corpus, tmp_path):
    save_yaml(tmp_path / "params/env.yaml", isaac_env())
    policy = save_linear(tmp_path / "exported/policy.onnx", 2 * 12 + 187)
    with pytest.raises(SetupError, match=r"joints: env.yaml does not record their order"):
        load_subject(policy, robot=corpus / GO2)
    by_depth = LEGS[::3] + LEGS[1::3] + LEGS[2::3]
    save_yaml(tmp_path / "exported/policy.yaml", {"joints": by_depth})
    subject = load_subject(policy, robot=corpus / GO2)
    assert list(subject.contract.joints) == by_depth
    assert subject.wiring.action_scale[:3].tolist() == [0.125, 0.25, 0.25]
    assert subject.wiring.torque_limit[:3].tolist() == [23.7, 23.7, 30]  # never more than the model's motors have
    assert [speeds[2] for speeds in subject.wiring.torque_speed] == [10, 20]
    assert subject.contract.commands.vx == (-1, 2)
    save_yaml(tmp_path / "params/env.yaml", isaac_env(class_type="isaaclab:ActuatorNetLSTM", network_file="a.pt"))
    with pytest.raises(SetupError, match=r"actuator networks \(ActuatorNetLSTM\) are not supported"):
        load_subject(policy, robot=corpus / GO2)


def test_a_second_config_adds_armature_and_must_agree(corpus, tmp_path):
    policy = save_linear(tmp_path / "exported/policy.onnx", 12)
    robot = corpus / "legged_gym_a1_heightscan/model/a1.urdf"
    save_yaml(tmp_path / "params/deploy.yaml", deploy(list(range(12)), default_joint_pos=[0, 0.8, -1.5] * 4))
    save_yaml(tmp_path / "params/env.yaml", isaac_env())
    subject = load_subject(policy, robot=robot)
    assert set(subject.robot.joint_values("armature")) == {0.02}
    warnings = "\n".join(lint(subject))
    assert "no armature, but training had some" in warnings
    assert "`kp` is 100 for FR_hip_joint" in warnings
    save_yaml(tmp_path / "params/env.yaml", isaac_env() | {"decimation": 2})
    with pytest.raises(SetupError, match=r"`control_hz` is 50 in .*deploy\.yaml, but 100 in .*env\.yaml"):
        load_subject(policy, robot=robot)


@pytest.mark.parametrize(("name", "width"), [("Velocity-G1-v0", 72), ("Velocity-Height-G1-History-v0", 69)])
def test_leapp_descriptions_account_for_every_port(corpus, config, tmp_path, name, width):
    data = config(f"formats/agile_leapp_g1/{name}.yaml")
    shutil.copy(corpus / f"formats/agile_leapp_g1/{name}.yaml", tmp_path)
    inputs, outputs = (
        {port["name"]: port["shape"] for port in data["models"][name][side]} for side in ("inputs", "outputs")
    )
    constants = {f"{port}_value": np.full(shape, 7) for port, shape in outputs.items()}
    nodes = [("Identity", [f"{port}_value"], port) for port in outputs]
    policy = save_graph(tmp_path / f"{name}.onnx", inputs, outputs, nodes, constants)
    safetensors.numpy.save_file({}, tmp_path / data["pipeline"]["initial_values"])
    missing = {"commands": {"extra": [0.72]}}
    if "agile" not in data:
        with pytest.raises(SetupError, match="default_pose: LEAPP does not record"):
            load_subject(policy, robot=corpus / G1)
        missing |= {"default_pose": 0, "held_joints": {"*": {"position": 0, "kp": 40, "kd": 1}}}
    save_yaml(tmp_path / f"{name}.contract.yaml", missing)
    subject = load_subject(policy, robot=corpus / G1)
    assert len(subject.controller([Terrain()]).observer.layout) == width
    assert len(subject.contract.recurrent) == len(data["pipeline"]["feedback_flow"])
    assert set(subject.wiring.kp[subject.wiring.driven]) == {7}
    assert "written for other weights" in "".join(lint(subject))


def test_a_leapp_bundle_walks_as_the_policy_inside_it_does(corpus, bundle, tmp_path):
    """Go2's HIMLoco policy, wrapped as LEAPP does: raw state in, targets and gains out, history fed back."""
    original = bundle("rl_sar_go2_himloco")
    pose, scale = original.wiring.default_pose, original.wiring.action_scale
    products = np.zeros((16, 3))  # from the products of (x, y, z, w) with itself to gravity in the base's frame
    products[[2, 7, 6, 3, 0, 5, 10, 15], [0, 0, 1, 1, 2, 2, 2, 2]] = -2, 2, -2, -2, 1, 1, -1, -1
    constants = {"pose": pose, "scale": scale, "products": products, "older": np.eye(270, 225), "kp": [[40] * 12]}
    constants |= {"kd": [[1] * 12], "scales": np.repeat([2, 2, 0.25, 0.25, 1, 1, 0.05, 1], [1, 1, 1, 3, 3, 12, 12, 12])}
    before = [
        ("Einsum", ["root_quat_w", "root_quat_w"], "outer", {"equation": "bi,bj->bij"}),
        ("Flatten", ["outer"], "flat"),
        ("MatMul", ["flat", "products"], "down"),
        ("Sub", ["q", "pose"], "bent"),
        ("Concat", ["twist", "root_ang_vel_b", "down", "bent", "dq", "last"], "raw", {"axis": 1}),
        ("Mul", ["raw", "scales"], "frame"),
        ("Concat", ["frame", "past"], "obs", {"axis": 1}),
    ]
    after = [
        ("MatMul", ["obs", "older"], "kept"),
        ("Mul", ["actions", "scale"], "moved"),
        ("Add", ["moved", "pose"], "goal"),
    ]
    after += [("Identity", ["kp"], "stiffness"), ("Identity", ["kd"], "damping")]
    inputs = {
        "twist": (3, "command/body/velocity", None),
        "root_ang_vel_b": (3, "state/body/angular_velocity", None),
        "root_quat_w": (4, "state/body/rotation", [["qx", "qy", "qz", "qw"]]),
        "q": (12, "state/joint/position", [LEGS]),
        "dq": (12, "state/joint/velocity", [LEGS]),
        "last": (12, None, None),
        "past": (225, None, None),
    }
    outputs = {"goal": "target/joint/position", "stiffness": "kp", "damping": "kd", "actions": None, "kept": None}
    shapes = {name: [1, width] for name, (width, *_) in inputs.items()}
    model = onnx.load(save_graph(tmp_path / "go2.onnx", shapes, outputs, before + after, constants))
    inner = onnx.load(original.network.path)
    model.graph.node.extend(inner.graph.node)
    model.graph.initializer.extend(inner.graph.initializer)
    model.opset_import[0].version = inner.opset_import[0].version
    onnx.save(model, tmp_path / "go2.onnx")
    described = {
        "inputs": [{"name": n, "shape": [1, w], "kind": k, "element_names": e} for n, (w, k, e) in inputs.items()],
        "outputs": [{"name": n, "shape": [1, 12], "kind": k, "element_names": [LEGS]} for n, k in outputs.items()],
        "parameters": {"model_path": "go2.onnx", "sha256sum": hashlib.sha256(model.SerializeToString()).hexdigest()},
    }
    flow = {"go2/actions": ["go2/last"], "go2/kept": ["go2/past"]}
    pipeline = {"feedback_flow": flow, "initial_values": "start.safetensors", "configs": {"frequency": 50}}
    save_yaml(tmp_path / "go2.yaml", {"models": {"go2": described}, "pipeline": pipeline})
    save_yaml(tmp_path / "go2.contract.yaml", {"default_pose": pose.tolist(), "pd": "explicit"})

    def walk(last):
        safetensors.numpy.save_file({"go2/last": np.full((1, 12), last, np.float32)}, tmp_path / "start.safetensors")
        subject = load_subject(tmp_path / "go2.onnx", robot=corpus / GO2)
        assert lint(subject) == []
        return simulate(subject, "mujoco", trials)[0]

    trials = Scenario(Walk(0.5), seconds=2).trials(2)
    expected = simulate(original, "mujoco", trials)[0]
    np.testing.assert_allclose(walk(0).target[:25], expected.target[:25], atol=1e-3)
    assert walk(0).base_pos_w[-1, 0] == pytest.approx(expected.base_pos_w[-1, 0], abs=0.02)
    assert not np.allclose(walk(1).target[0], expected.target[0], atol=1e-3)
