"""Policies that see a stack of depth images through an encoder, as InstinctLab trains them."""

import numpy as np
import pytest
from graphs import save_graph, save_linear, save_yaml
from optional import imported
from scipy.spatial.transform import Rotation
from toys import CORNERS, TABLE

from harness.cli import main
from harness.contract import dump
from harness.errors import SetupError
from harness.robot.kinematics import standing
from harness.rollout import load_subject
from harness.scenario import Box, Scenario, Sight, Stand, Terrain
from harness.sensors.senses import Senses

imported("embreex")
JOINTS = [f"{corner}_hip" for corner in CORNERS]
ANGLES = [3, 12, -5]
FRAMES, ROWS, COLUMNS = 3, 6, 9
POST = Terrain([Box((1, 0, 0.5), (0.1, 0.3, 1))])


def env(**camera):
    motor = {"class_type": "isaaclab:ImplicitActuator", "joint_names_expr": [".*"], "stiffness": 30, "damping": 0.5}
    rot = Rotation.from_euler("xyz", ANGLES, degrees=True).as_quat()[[3, 0, 1, 2]].tolist()
    pipeline = {
        "crop": {"func": "noise:crop_and_resize", "crop_region": [1, 2, 3, 4], "resize_shape": None},
        "blur": {"func": "noise:gaussian_blur_noise", "kernel_size": 3, "sigma": 1},
        "unit": {"func": "noise:depth_normalization", "depth_range": [0, 2.5], "output_range": [-1, 1]},
    }
    pinhole = {"width": 16, "height": 9, "focal_length": 2, "horizontal_aperture": 4, "vertical_aperture": 2.25}
    images = {"data_type": "distance_to_image_plane_noised_history", "sensor_cfg": {"name": "eye"}}
    images |= {"history_skip_frames": 2, "num_output_frames": FRAMES, "delayed_frame_ranges": [0, 1]}
    eye = {
        "prim_path": "/Robot/top",
        "update_period": 0.04,
        "offset": {"pos": [0.25, 0, 0.1], "rot": rot, "convention": "world"},
        "pattern_cfg": pinhole,
        "min_distance": 0.1,
        "noise_pipeline": pipeline,
    }
    robot = {"init_state": {"joint_pos": {}, "rot": [1, 0, 0, 0]}, "actuators": {"legs": motor}}
    terms = {
        "image": {"func": "instinctlab:delayed_visualizable_image", "params": images, "history_length": 0},
        "gravity": {"func": "isaaclab:projected_gravity", "history_length": 2},
    }
    return {
        "decimation": 4,
        "sim": {"dt": 0.005},
        "scene": {"robot": robot, "eye": eye | camera},
        "observations": {"policy": terms},
        "actions": {"all": {"class_type": "isaaclab:JointPositionAction", "joint_names": [".*"]}},
    }


@pytest.fixture
def export(tmp_path):
    """Its encoder gives the mean of each frame."""

    def write(config=None, shape=(1, FRAMES, ROWS, COLUMNS), **keys):
        (tmp_path / "table.xml").write_text(TABLE)
        save_yaml(tmp_path / "params/env.yaml", config or env())
        mean = ("ReduceMean", ["input"], "output", {"axes": [2, 3], "keepdims": 0})
        save_graph(tmp_path / "exported/0-depth_encoder.onnx", {"input": shape}, ["output"], [mean])
        save_yaml(tmp_path / "exported/actor.yaml", {"robot": "../table.xml", "joints": JOINTS} | keys)
        return save_linear(tmp_path / "exported/actor.onnx", 2 * 3 + FRAMES, actions=4)

    return write


def image(subject, **changes):
    sensors = subject.contract.sensors
    depth = sensors.depth.model_copy(update=changes)
    trial = Scenario(Stand(), terrain=POST, sight=Sight(noise=0)).trial(0)
    senses = Senses(sensors.model_copy(update={"depth": depth}), subject.robot, subject.surfaces, trial, 0.02)
    return senses.update(0, standing(subject.robot, np.zeros(4)).qpos)["depth"].reshape(depth.shape)


def test_the_camera_is_read_from_the_training_config_and_can_be_saved(export):
    policy = export()
    contract = load_subject(policy).contract
    depth = contract.sensors.depth
    assert (depth.body, depth.position, depth.hz, depth.latency) == ("top", (0.25, 0, 0.1), 25, (0, 0.04))
    assert (depth.fov, depth.angles, depth.range) == (90, pytest.approx(ANGLES), (0.1, 2.5))
    policy.with_suffix(".yaml").write_text(dump(contract, policy.parent))
    (policy.parents[1] / "params/env.yaml").unlink()
    assert load_subject(policy).contract.digest == contract.digest


def test_the_image_is_cropped_then_blurred_then_clipped(export):
    subject = load_subject(export())
    whole = image(subject, crop=(0, 0, 0, 0), blur=None, range=(0.1, 1000), scale=1, offset=0)
    padded, weights = np.pad(whole[1:-2, 3:-4], 1, mode="reflect"), np.exp([-0.5, 0, -0.5])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3))
    blurred = windows @ weights @ weights / weights.sum() ** 2
    assert blurred.min() < 1 < 2.5 < blurred.max()
    assert image(subject) == pytest.approx(blurred.clip(0, 2.5) / 1.25 - 1, abs=1e-4)


def test_the_encoder_sees_frames_a_stride_apart_and_its_output_comes_last(export):
    subject = load_subject(export())
    controller, state = subject.controller([Terrain()]), standing(subject.robot, np.zeros((1, 4)))
    for step in range(11):
        readings = {"depth": np.full((1, ROWS * COLUMNS), step, np.float32)}
        observation = controller.step(state, np.zeros((1, 3)), readings).observation
    assert observation[0] == pytest.approx([0, 0, -1, 0, 0, -1, 2, 6, 10])


@pytest.mark.parametrize("shape", [(1, FRAMES, COLUMNS, ROWS), (1, ROWS, COLUMNS, FRAMES), (1, FRAMES, 9, 16)])
def test_an_encoder_with_other_rows_and_columns_is_refused(export, shape):
    with pytest.raises(SetupError, match=r"the term depth gives \[3, 6, 9\].*`pixels` and `crop`"):
        load_subject(export(shape=shape))


def test_a_crop_must_leave_something(export):
    with pytest.raises(SetupError, match=r"leaves nothing of \[16, 9\] pixels"):
        load_subject(export(sensors={"depth": {"crop": [5, 4, 0, 0]}}))


@pytest.mark.parametrize(
    ("camera", "message"),
    [
        ({"noise_pipeline": {"spot": {"func": "noise:blind_spot_noise"}}}, "cannot run the step `spot`"),
        ({"noise_pipeline": {"c": {"func": "n:crop_and_resize", "resize_shape": [6, 9]}}}, "cannot run the step `c`"),
        ({"noise_pipeline": {}}, "sensors.depth.range: the file does not clip"),
        ({"offset": {"pos": [0, 0, 1], "rot": [1, 0, 0, 0], "convention": "ros"}}, "sensors.depth.angles"),
        ({"pattern_cfg": env()["scene"]["eye"]["pattern_cfg"] | {"vertical_aperture": 3}}, "square pixels"),
        ({"update_period": 0.025}, "whole control steps apart"),
    ],
)
def test_what_cannot_be_read_of_a_camera_is_asked_for(export, camera, message):
    with pytest.raises(SetupError, match=message):
        load_subject(export(env(**camera)))


def test_a_config_that_was_cut_down_for_deployment_needs_only_the_rate(export):
    config = {key: value for key, value in env().items() if key not in ("sim", "decimation")}
    with pytest.raises(SetupError, match=r"control_hz: env\.yaml lacks"):
        load_subject(export(config))
    assert "at the control rate" in load_subject(export(config, control_hz=25)).contract.source("encoder")


def test_an_export_whose_parts_are_missing_or_outside_the_graph(export):
    policy = export()
    policy.with_name("0-depth_encoder.onnx").unlink()
    with pytest.raises(SetupError, match=r"encoder: it takes one file such as 0-depth_encoder\.onnx"):
        load_subject(policy)
    policy.with_name("policy_normalizer.npz").touch()
    with pytest.raises(SetupError, match=r"policy_normalizer\.npz lies outside the graph"):
        load_subject(export())


def test_inspect_gives_an_images_shape_and_names_the_files_that_it_could_not_use(export, capsys):
    policy = export({"scene": {}})
    policy.with_suffix(".yaml").unlink()
    assert main(["inspect", f"--policy={policy.with_name('0-depth_encoder.onnx')}"]) == 4
    printed = capsys.readouterr()
    assert "takes input (3 x 6 x 9), and gives output (3)" in printed.out
    assert "in a format that can be read: env.yaml." in printed.err
