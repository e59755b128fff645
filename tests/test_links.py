"""Each link against an implementation that shares no code with it, and the formats by themselves."""

# ruff: noqa: F811
import struct
import subprocess
import time
from functools import cache

import numpy as np
import pytest
from peers import Peer, build
from rigs import LEGS, domain, missing, rig_of  # noqa: F401

from harness.contract.readers.unitree_motors import MOTORS
from harness.errors import SetupError
from harness.hardware.clock import Clock
from harness.hardware.link import open_link, open_port
from harness.hardware.rigfile import Unitree
from harness.hardware.shared_memory.segment import Segment
from harness.hardware.signals import Fault, MotorCommand, Reading, Remote
from harness.hardware.unitree import codec, messages
from harness.hardware.unitree.motors import motor_indices, motor_modes
from harness.hardware.unitree.remote import decode_remote, encode_remote

MODELS = {"hg": "G1", "go": "Go2"}


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    @cache
    def program(name):
        try:
            return build(name, tmp_path_factory.mktemp(name))
        except (FileNotFoundError, subprocess.CalledProcessError) as error:
            missing(f"cannot build the {name} peer; docs/hardware.md lists what it needs: {error}")

    return program


def eventually(attempt):
    deadline = time.monotonic() + 30
    while not (result := attempt()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return result


def check_echo(link, count):
    """The peer has the joints in the opposite order to ours."""
    first = eventually(link.read)[-1]
    assert first.joint_pos.tolist() == [index / 64 for index in reversed(range(count))]
    assert first.imu_quat == pytest.approx([0.8, 0, 0, 0.6])
    assert first.gyro.tolist() == [0, 0.25, 0]
    assert abs(time.time() - first.stamp) < 30
    assert not link.is_served()
    position, kp, kd = np.arange(3 * count).reshape(3, count) / 8 + 1
    link.open_writer()
    echo = eventually(
        lambda: link.write(MotorCommand.of(position, kp, kd)) or [r for r in link.read() if r.torque.any()]
    )
    assert np.array_equal([echo[0].joint_pos, echo[0].joint_vel, echo[0].torque], [position, kp, kd])
    assert not link.has_rival()


def check_odometry(link):
    odometry = eventually(lambda: [reading.odometry for reading in link.read() if reading.odometry])[0]
    assert np.concatenate([odometry.pos, odometry.quat, odometry.lin_vel_b]).tolist() == [
        1.5,
        0,
        0,
        1,
        0,
        0,
        0,
        0,
        -0.5,
        0,
    ]


@pytest.mark.parametrize("family", MODELS)
def test_drives_a_unitree_robot_on_cyclone_in_c(built, domain, family):
    joints, rig = MOTORS[MODELS[family]][::-1], rig_of(unitree={"model": MODELS[family], "domain": domain})
    with Peer(built(family), domain, "robot") as peer, open_link(rig, joints, Clock()) as link:
        check_echo(link, len(joints))
        right, wrong = peer.finish()
    assert (right > 0, wrong) == (True, 0)


@pytest.mark.parametrize("family", MODELS)
def test_plays_a_unitree_robot_for_a_program_in_c(built, domain, family):
    joints, rig = MOTORS[MODELS[family]], rig_of(unitree={"model": MODELS[family], "domain": domain})
    pose, still = np.arange(len(joints)) / 8, np.zeros(3)
    reading = Reading(1, time.time(), pose, pose, np.eye(4)[0], still, still, pose, temperature=pose, battery=90)
    with Peer(built(family), domain, "program") as peer, open_port(rig, joints, Clock()) as port:
        port.open_writer()
        assert eventually(lambda: port.publish(reading) or port.take()).position.tolist() == (pose + 1).tolist()
        right, wrong = peer.finish()
    assert (right > 0, wrong, port.rejected) == (True, 0, 0)


def test_the_c_peer_notices_a_wrong_crc(built, domain, monkeypatch):
    rig = rig_of(unitree={"model": "Go2", "domain": domain})
    monkeypatch.setattr(messages.COMMAND["go"], "crc", lambda _: 1)
    with Peer(built("go"), domain, "robot") as peer, open_link(rig, MOTORS["Go2"], Clock()) as link:
        eventually(link.read)
        link.open_writer()
        eventually(lambda: link._writer.get_matched_subscriptions())
        for _ in range(50):
            link.write(MotorCommand.damping(np.ones(12)))
            eventually(link.read)
        right, wrong = peer.finish()
    assert (right, wrong > 0) == (0, True)


def test_listening_sends_nothing_and_a_simulator_stays_off_a_robots_network(built, domain):
    rig = rig_of(unitree={"model": "G1", "domain": domain})
    with Peer(built("hg"), domain, "robot") as peer, open_link(rig, MOTORS["G1"], Clock()) as link:
        eventually(link.read)
        with open_port(rig_of(unitree={"model": "Go2", "domain": domain}), MOTORS["Go2"], Clock()) as other_family:
            assert eventually(other_family.has_rival)
        assert peer.finish() == (0, 0)


def test_drives_a_ros_2_robot_on_fast_dds(built, domain):
    rig = rig_of(ros2={"domain": domain, "odometry": "/odom", "joints": LEGS[1:] + LEGS[:1]})
    with Peer(built("ros2"), domain, *LEGS) as peer, open_link(rig, LEGS[::-1], Clock()) as link:
        check_echo(link, len(LEGS))
        check_odometry(link)
        right, wrong = peer.finish()
    assert (right > 0, wrong) == (True, 0)


def test_drives_a_cpp_driver_through_shared_memory(built, tmp_path):
    path = tmp_path / "robot"
    rig = rig_of(shared_memory={"file": path})
    with Peer(built("shared_memory"), path, *LEGS):
        eventually(path.exists)
        with open_link(rig, LEGS[::-1], Clock()) as link:
            check_echo(link, len(LEGS))
            check_odometry(link)
        assert eventually(Segment(path).channel("picture", np.dtype("S5")).read)[0][1] == b"voxel"
        with open_port(rig, LEGS, Clock()) as port:
            assert port.has_rival()
        with pytest.raises(SetupError, match="the same joints: rr_hip, tail"):
            open_link(rig, [*LEGS[:3], "tail"], Clock())


def test_a_ring_keeps_the_newest_and_notices_damage(tmp_path):
    layout = np.dtype("<u4")
    writer = Segment.create(tmp_path / "ring", [], {"numbers": layout}).channel("numbers", layout)
    reader = Segment(tmp_path / "ring").channel("numbers", layout)
    for number in range(200):
        writer.write(np.array(number, layout))
    assert [int(message) for _, message in reader.read()] == list(range(168, 200))
    writer.write(np.array(0xABCDABCD, layout))
    with (tmp_path / "ring").open("r+b") as file:
        file.seek(file.read().index(b"\xcd\xab\xcd\xab"))
        file.write(b"\0")
    with pytest.raises(Fault, match="CRC of message 200"):
        reader.read()


def test_a_type_with_another_hash_opens_nothing(domain, monkeypatch):
    from harness.hardware import dds

    monkeypatch.setattr(dds, "DomainParticipant", None)
    monkeypatch.setitem(dds.PRIMITIVES, "u1", dds.types.uint8)
    monkeypatch.setattr(dds, "_struct_of", dds._struct_of.__wrapped__)
    state = messages.STATE["hg"]
    with pytest.raises(SetupError, match="can crash the robot's DDS"):
        dds.Bus(Unitree(model="G1", domain=domain), [dds.raw_kind(state.layout, state.hash)])


def test_the_crc_is_unitrees():
    assert codec.crc(np.array([0x12345678], "<u4")) == 0xDF8A8A2B
    codecs = [table[family] for family in MODELS for table in (messages.COMMAND, messages.STATE)]
    assert [each.crc(each.new()) for each in codecs] == [0xFE172F9F, 0xD64BB04A, 0x4B5A4880, 0x85F11EA6]


def test_the_remotes_bytes():
    sent = struct.pack("<2xH5f16x", 1 << 5 | 1 << 12, -0.25, 0.5, 0, 0, 1)
    remote = Remote((0.8, 0.25, -1), frozenset({"L2", "up"}))
    assert decode_remote(sent, (0.8, 1, 2)) == remote
    assert encode_remote(remote, (0.8, 1, 2))[2:] == sent[2:]
    assert decode_remote(bytes(40), (1, 1, 1)) is None
    assert [decode_remote(struct.pack("<2xH36x", bits), (1, 1, 1)).stop for bits in (8, 0x220, 0x200)] == [1, 1, 0]


def test_motors_are_found_by_name():
    h1, joints = Unitree(model="H1"), ["left_ankle_joint", "right_knee_joint", "torso_joint"]
    assert motor_indices(h1, joints).tolist() == [10, 2, 6]
    assert motor_modes(h1, motor_indices(h1, joints)).tolist() == [0x01, 0x0A, 0x0A]
    assert motor_indices(Unitree(model="H1-2"), ["left_hip_yaw_joint", "left_elbow_roll_joint"]).tolist() == [0, 17]
    with pytest.raises(SetupError, match="a Go2 has no single motor for left_ankle_joint"):
        motor_indices(Unitree(model="Go2"), joints)
