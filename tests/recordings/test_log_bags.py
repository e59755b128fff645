"""Importing MCAP, ROS 2 bags and ROS 1 bags, each written by another library than the one that decodes it."""

import json
import os
import sqlite3
import struct
import subprocess
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import yaml

from harness.errors import SetupError
from harness.recording import import_log

ROWS = 200
START = 1_700_000_000 * 10**9
HIP, KNEE = np.sin(np.arange(ROWS) / 40), -np.arange(ROWS) / 100
JOINT_STATES = {"joints": ["hip", "knee"], "joint_pos": {"columns": "/joint_states.position[{name}]", "unit": "rad"}}
UNITREE = {  # the type's package; bytes, first motor's q and the step to the next, for state and command; the IMU
    "G1": ("unitree_hg", (2092, 76, 56), (1004, 8, 28), 20),
    "Go2": ("unitree_go", (1180, 84, 48), (812, 28, 36), 28),
}


def lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


@pytest.fixture
def imported(tmp_path):
    if not (find_spec("rosbags") and find_spec("mcap")):
        lacking("the extra `logs`")

    def load(log, **keys):
        (tmp_path / "map.yaml").write_text(yaml.safe_dump({"base": "fixed"} | keys))
        return import_log(log, tmp_path / "map.yaml")

    return load


def write_mcap(path, messages, encoding="cdr", **options):
    """From (topic, type, row, bytes), at 500 rows a second and with no definitions."""
    from mcap.writer import Writer

    with path.open("wb") as file:
        writer, channels = Writer(file, **options), {}
        writer.start()
        for topic, kind, row, data in messages:
            if topic not in channels:
                channels[topic] = writer.register_channel(topic, encoding, writer.register_schema(kind, "ros2msg", b""))
            writer.add_message(channels[topic], START + 2_000_000 * row, data, 0)
        writer.finish()
    return path


def unitree_messages(robot, target=None):
    """Packed by hand, at the offsets of the SDK's structs."""
    package, state, command, imu = UNITREE[robot]
    for row in range(ROWS):
        for topic, kind, (size, first, step) in (("/lowstate", "LowState", state), ("/lowcmd", "LowCmd", command)):
            data = bytearray(b"\0\1" + bytes(size - 2))
            for motor in range(29 if robot == "G1" else 12):
                q = HIP[row] + motor / 100
                values = (q, -q, 0, 2 * q) if kind == "LowState" else (target or q + 0.5, 0, 0, 40 + motor, 1)
                struct.pack_into(f"<{len(values)}f", data, first + step * motor, *values)
            if kind == "LowState":
                struct.pack_into("<7f", data, imu, 0.8, 0, 0, 0.6, 1, 2, 3)
            yield topic, f"{package}/msg/{kind}", row, bytes(data)


@pytest.mark.parametrize(("robot", "first_joint"), [("G1", "left_hip_pitch_joint"), ("Go2", "FR_hip_joint")])
def test_unitree_messages(imported, tmp_path, monkeypatch, robot, first_joint):
    monkeypatch.setattr("harness.recording.formats.bag.BLOCK", 64)
    trace = imported(write_mcap(tmp_path / "log.mcap", unitree_messages(robot)), unitree=robot)
    motors = np.arange(len(trace.info.joints))
    q = HIP[:, None] + motors / 100
    found = [trace.joint_pos, -trace.joint_vel, trace.torque / 2, trace.target - 0.5]
    np.testing.assert_allclose(found, [q] * 4, atol=1e-4)
    np.testing.assert_allclose([*trace.base_quat_w[9], *trace.base_ang_vel_b[9]], [0.8, 0, 0, 0.6, 1, 2, 3], atol=1e-6)
    assert (trace.info.joints[0].name, trace.joint_values("kp").tolist()) == (first_joint, (40 + motors).tolist())
    assert "feedforward" not in trace.channels


def test_topics_and_joints_of_a_variant(imported, tmp_path):
    messages = [(f"rt{topic}", *rest) for topic, *rest in unitree_messages("G1")]
    topics = {"/lowstate": "rt/lowstate", "/lowcmd": "rt/lowcmd"}
    trace = imported(write_mcap(tmp_path / "log.mcap", messages), unitree="G1", topics=topics, joints=["a", None, "c"])
    np.testing.assert_allclose(trace.joint_pos.T, [HIP, HIP + 0.02], atol=1e-4)


def test_unitrees_mark_for_no_target_turns_the_gain_off(imported, tmp_path):
    trace = imported(write_mcap(tmp_path / "log.mcap", unitree_messages("Go2", target=2.146e9)), unitree="Go2")
    assert (trace.target.any(), trace.joint_values("kp").any(), trace.joint_values("kd").all()) == (False, False, True)


@pytest.mark.parametrize("options", [{"chunk_size": 20_000}, {"use_chunking": False}], ids=["chunks", "no chunks"])
@pytest.mark.parametrize("share", [0.41, 0.7])
def test_an_mcap_cut_by_a_crash_gives_what_came_before(imported, tmp_path, options, share):
    (bag := tmp_path / "bag").mkdir()
    content = (path := write_mcap(bag / "bag_0.mcap", unitree_messages("Go2"), **options)).read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    trace = imported(bag, unitree="Go2")
    assert share - 0.1 < len(trace) / ROWS < share + 0.1
    np.testing.assert_allclose(trace.joint_pos[:, 0], HIP[: len(trace)], atol=1e-4)
    assert "bag_0.mcap was cut short" in trace.info.log.notes[0]


def test_damage_and_wrong_types_are_refused(imported, tmp_path):
    path = write_mcap(tmp_path / "log.mcap", unitree_messages("Go2"))
    with pytest.raises(SetupError, match=r"unknown column '/lowstate.motor_state\[\d+\]"):
        imported(path, unitree="G1")
    with pytest.raises(SetupError, match=r"unknown topic '/joint_states'.*/lowcmd, /lowstate"):
        imported(path, **JOINT_STATES)
    with pytest.raises(SetupError, match='unitree: "\\?"'):
        import_log(path, None)
    content = bytearray(path.read_bytes())
    content[400:420] = bytes(20)
    path.write_bytes(content)
    with pytest.raises(SetupError, match="is damaged"):
        imported(path, unitree="Go2")
    longer = [(*rest, data + bytes(8)) for *rest, data in unitree_messages("Go2")]
    with pytest.raises(SetupError, match="it has 1188 bytes, and its definition 1180"):
        imported(write_mcap(path, longer), unitree="Go2")


def test_json_messages(imported, tmp_path):
    messages = [("/state", "State", row, json.dumps({"q": [HIP[row], KNEE[row]]}).encode()) for row in range(ROWS)]
    path = write_mcap(tmp_path / "log.mcap", messages, "json")
    trace = imported(path, joints=["hip", "knee"], joint_pos={"columns": "/state.q[{i}]", "unit": "rad"})
    np.testing.assert_allclose(trace.joint_pos.T, [HIP, KNEE], atol=1e-4)


def write_ros2_bag(path, storage, kind="sensor_msgs/msg/JointState", little_endian=True):
    """Joints change their order, and a string its length, from one message to the next."""
    from rosbags.rosbag2 import StoragePlugin, Writer
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store = get_typestore(Stores.ROS2_HUMBLE)
    store.register(get_types_from_msg(store.generate_msgdef("sensor_msgs/msg/JointState", ros_version=2)[0], kind))
    types = store.types
    with Writer(path, version=9, storage_plugin=StoragePlugin[storage]) as writer:
        connection = writer.add_connection("/joint_states", kind, typestore=store)
        for row in range(ROWS):
            order = slice(None, None, -1 if row % 2 else 1)
            header = types["std_msgs/msg/Header"](
                types["builtin_interfaces/msg/Time"](5, row * 5_000_000), "x" * (row % 5)
            )
            position, nothing = np.array([HIP[row], KNEE[row]])[order].copy(), np.empty(0)
            message = types[kind](header, ["hip", "knee"][order], position, nothing, nothing)
            writer.write(
                connection, START + row * 10**7, store.serialize_cdr(message, kind, little_endian=little_endian)
            )
    return path


@pytest.mark.parametrize(("storage", "little_endian"), [("SQLITE3", True), ("MCAP", True), ("MCAP", False)])
def test_ros2_bags(imported, tmp_path, storage, little_endian):
    bag = write_ros2_bag(tmp_path / "bag", storage, little_endian=little_endian)
    for time, dt in (("received", 0.01), ("stamp", 0.005)):
        trace = imported(bag, **JOINT_STATES, time=time)
        np.testing.assert_allclose(trace.joint_pos.T, [HIP, KNEE], atol=1e-4)
        assert trace.info.dt == pytest.approx(dt)


def test_a_bag_without_definitions_needs_them_for_a_custom_type(imported, tmp_path):
    bag = write_ros2_bag(tmp_path / "bag", "SQLITE3", kind="lab/msg/Joints")
    (bag / "metadata.yaml").unlink()
    with closing(sqlite3.connect(bag / "bag.db3")) as database, database:
        database.execute("UPDATE schema SET schema_version = 3")
        database.execute("DROP TABLE message_definitions")
    with pytest.raises(SetupError, match="holds no definition"):
        imported(bag, **JOINT_STATES)
    (folder := tmp_path / "src" / "lab" / "msg").mkdir(parents=True)
    fields = ["std_msgs/Header header", "string[] name", *(f"float64[] {name}" for name in ("position", "a", "b"))]
    (folder / "Joints.msg").write_text("\n".join(fields))
    np.testing.assert_allclose(imported(bag, **JOINT_STATES, messages="src").joint_pos.T, [HIP, KNEE], atol=1e-4)


def test_ros1_bags_written_by_rosbag(imported, tmp_path):
    python, script = Path("/usr/bin/python3"), Path(__file__).with_name("write_ros1_bag.py")
    done = python.exists() and subprocess.run([python, "-I", script, tmp_path], capture_output=True, timeout=120)
    if not done or b"ModuleNotFoundError" in done.stderr:
        lacking("Debian's python3-rosbag, python3-sensor-msgs or python3-roslz4")
    assert done.returncode == 0, done.stderr
    imu = {"columns": "/imu.orientation.{name}", "unit": "xyzw"}
    for compression in ("none", "bz2", "lz4"):
        trace = imported(tmp_path / f"{compression}.bag", **JOINT_STATES, time="stamp", base_quat_w=imu)
        np.testing.assert_allclose(trace.joint_pos.T, [HIP, KNEE], atol=1e-4)
        np.testing.assert_allclose(trace.base_quat_w, [[0.8, 0, 0, 0.6]] * ROWS, atol=1e-6)
        assert trace.info.log.notes == ("The mapping leaves out the topics /cmd_vel.",)
