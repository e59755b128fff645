"""Damaged and oversized inputs, through the real entry points and under caps: each is refused in a few words."""

import io
import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from capped import Capped
from seeing import GRID, LIDAR, SENSORS, write_seer
from toys import TABLE, write_policy

from harness.resources import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

ROLLOUT = "harness rollout --policy toy.onnx --seconds 0.1 --jobs 1"
GATE = "pytest suite.py --policy=toy.onnx --engine=mujoco --harness-jobs=1"
TRACE = "run/traces/walks-mujoco-0.npz"
REPLAY, COMPARE = f"harness replay {TRACE}", "harness compare run run"
READERS = {
    "toy.onnx": ROLLOUT,
    "toy.yaml": ROLLOUT,
    "table.xml": ROLLOUT,
    "rig.yaml": "harness rig check --rig rig.yaml --policy toy.onnx",
    "map.yaml": "harness log import log.csv --mapping map.yaml",
    "log.csv": "harness log import log.csv --mapping map.yaml",
    "log.npz": "harness log import log.npz --mapping map.yaml",
    "run/results.json": COMPARE,
    "run/robot.xml": REPLAY,
    "run/contract.yaml": REPLAY,
    TRACE: REPLAY,
}
MAPPING = "{base: fixed, joints: [hip], time: {column: t, unit: s}, joint_pos: {columns: [q], unit: rad}}"


def oversized(path, content):
    """Zeros to the end of a large file, as a power cut leaves. It takes no room."""
    with path.open("wb") as file:
        file.write(content)
        file.truncate(20 << 30)


DAMAGE = {
    "missing": lambda path, content: None,
    "empty": lambda path, content: path.touch(),
    "cut": lambda path, content: path.write_bytes(content[:9]),
    "noise": lambda path, content: path.write_bytes(np.random.default_rng(0).bytes(3000)),
    "nested": lambda path, content: path.write_bytes(b"[" * 200_000),
    "oversized": oversized,
    "folder": lambda path, content: path.mkdir(),
    "pipe": lambda path, content: os.mkfifo(path),
    "endless": lambda path, content: path.symlink_to("/dev/zero"),
}


@pytest.fixture(scope="module")
def capped():
    with Capped() as run:
        yield run


@pytest.fixture
def folder(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "stored", tmp_path / "project")
    write_policy(folder / "toy.onnx")
    shutil.copy(ROOT / "fixtures/rigs/virtual.yaml", folder / "rig.yaml")
    time = np.arange(5000) / 100
    np.savetxt(folder / "log.csv", np.c_[time, np.sin(time)], "%.3f", ",", header="t,q", comments="")
    np.savez(folder / "log.npz", t=time, q=np.sin(time))
    (folder / "map.yaml").write_text(MAPPING)
    return folder


@pytest.fixture
def refused(capped, folder):
    def check(command, *words):
        done = capped(folder, command)
        assert (done.code, done.is_clean) == (4, True), done.output
        assert all(word in done.output for word in words), done.output

    return check


def damage(path, how):
    content = path.read_bytes()
    path.unlink()
    DAMAGE[how](path, content)


@pytest.mark.parametrize("command", sorted(set(READERS.values()) - {REPLAY, READERS["rig.yaml"]}))
def test_the_sound_files_are_accepted(capped, folder, command):
    assert capped(folder, command).code == 0


@pytest.mark.parametrize("how", DAMAGE)
@pytest.mark.parametrize("name", READERS)
def test_a_command_refuses_a_damaged_file(folder, refused, name, how):
    damage(folder / name, how)
    refused(READERS[name], Path(name).stem)


@pytest.mark.parametrize("how", ["noise", "oversized"])
@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("toy.onnx", ""),
        ("toy.yaml", ""),
        ("table.xml", ""),
        ("rig.yaml", "--rig=rig.yaml"),
        ("map.yaml", "--harness-settings=map.yaml"),
        ("run/results.json", "--harness-baseline=run"),
    ],
)
def test_pytest_refuses_a_damaged_file(folder, refused, name, option, how):
    damage(folder / name, how)
    refused(f"{GATE} {option}", name)


@pytest.mark.parametrize("name", ["harness.yaml", "toy.contract.yaml"])
def test_a_broken_link_is_not_taken_for_an_optional_file_left_out(refused, folder, name):
    (folder / name).symlink_to("moved.yaml")
    refused(GATE, name, "does not exist")


@pytest.mark.parametrize("command", [f"{ROLLOUT} --contract=", f"{GATE} --harness-baseline="])
def test_a_path_that_the_system_refuses(refused, command):
    refused(command + "x" * 300, "too long")


def test_a_pipe_with_a_writer_is_read():
    from harness.files import read_yaml

    reading, writing = os.pipe()
    os.write(writing, b"a: 1"), os.close(writing)
    assert read_yaml(Path(f"/dev/fd/{reading}"), "settings file") == {"a": 1}
    os.close(reading)


def test_a_refusal_is_short_whatever_the_file_holds(folder, refused):
    (folder / "map.yaml").write_text(MAPPING.replace("[hip]", str([[0]] * 5000)))
    refused(READERS["map.yaml"], "more.")
    (folder / "map.yaml").write_text(MAPPING.replace("[q]", f"[{'q' * 50_000}]"))
    refused(READERS["map.yaml"], "unknown column")


@pytest.mark.parametrize("line", ["\tscale: 1", "kp:\N{NO-BREAK SPACE}30"])
def test_what_looks_like_a_space_is_named(folder, refused, line):
    (folder / "toy.yaml").write_text(f"action:\n{line}\nkd: 1", encoding="utf-8")
    refused(ROLLOUT, "Line 2 has a tab or a no-break space")


@pytest.mark.parametrize(
    "sensors",
    [
        {"lidars": {"top": LIDAR | {"rays": [10**6, 10**6]}}},
        {"lidars": {str(index): LIDAR for index in range(3000)}},
        {"grid": GRID | {"cells": [10**5] * 3}},
        {"grid": GRID | {"cell": 0}},
    ],
    ids=["rays", "lidars", "cells", "cell"],
)
def test_sensors_past_any_robots(folder, refused, sensors):
    write_seer(folder / "toy.onnx", sensors=SENSORS | sensors)
    refused(ROLLOUT, "sensors")


def test_a_start_past_any_log(folder, refused):
    (folder / "map.yaml").write_text(MAPPING.replace("{base", "{start: 1e308, end: 1, base"))
    refused(READERS["map.yaml"], "nothing lies between")


def with_info(**changes):
    def change(arrays):
        info = json.loads(arrays["info"].item())
        return arrays | {"info": np.bytes_(json.dumps(info | {k: how(info[k]) for k, how in changes.items()}).encode())}

    return change


@pytest.mark.parametrize(
    ("change", "word"),
    [
        (lambda a: {name: a[name] for name in a if name != "joint_pos"}, "no joint positions"),
        (lambda a: a | {"target": a["target"][:3]}, "target has the shape"),
        (lambda a: a | {"torque": a["torque"][:, :1]}, "torque has the shape"),
        (lambda a: a | {"command": np.float32(1)}, "command has the shape"),
        (lambda a: a | {"action": a["action"].astype(str)}, "action holds"),
        (lambda a: a | {"action": a["action"].astype(object)}, "plain arrays"),
        (lambda a: a | {"lidar/rows": [0], "lidar/values": [[1.0], [2.0]], "lidar/width": 1}, "readings of lidar"),
        (with_info(dt=lambda _: 0), "0 s apart"),
        (with_info(format=lambda _: float("inf")), "not a readable trace"),
        (with_info(joints=lambda joints: joints[1:]), "has the shape"),
        (with_info(trial=lambda trial: trial | {"index": -1}), "negative"),
    ],
)
def test_a_trace_whose_parts_do_not_fit(folder, refused, change, word):
    with np.load(folder / TRACE) as archive:
        arrays = dict(archive)
    np.savez(folder / TRACE, **change(arrays))
    refused(REPLAY, word)


@pytest.mark.parametrize("name", [TRACE, "log.npz"])
@pytest.mark.parametrize("header", ["(1000000000000,), }", "(3,"])
def test_an_archive_whose_header_lies(folder, refused, name, header):
    text = "{'descr': '<f8', 'fortran_order': False, 'shape': " + header + "\n"
    with zipfile.ZipFile(folder / name, "w") as archive:
        archive.writestr("t.npy", b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode())
    refused(READERS[name], name)


def test_a_trace_that_unpacks_past_the_limit(folder, refused):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("joint_pos.npy", b"")
        archive.filelist[0].file_size = 10**10
    (folder / TRACE).write_bytes(content.getvalue())
    refused(REPLAY, "unpacks to 10,000,000,000 bytes")


@pytest.mark.parametrize(
    ("change", "word"),
    [
        (lambda run: run.update(format=float("inf")), "not a saved run"),
        (lambda run: run["provenance"]["hashes"].pop("robot"), "hash of the robot"),
        (lambda run: run["tests"][0]["trials"].pop(), "does not list it"),
        (lambda run: run["tests"][0]["measurements"][0]["values"].pop(), "1 values for 2 trials"),
    ],
)
def test_results_whose_parts_do_not_fit(folder, refused, change, word):
    change(run := json.loads((folder / "run/results.json").read_text()))
    (folder / "run/results.json").write_text(json.dumps(run))
    refused(COMPARE, word)


@pytest.mark.parametrize(
    ("old", "new", "word"),
    [
        ('"0.005"', '"0"', "time step"),
        ('"0.005"', '"1e-12"', "time step"),
        ("<option", '<option iterations="2000000000"', "iterations"),
        ('mass="4"', 'mass="inf"', "mass of top"),
        ("0 0 -0.18", "0 0 -1e30", "of fl"),
        ('armature="0.01"', 'armature="-5"', "armature of fl_hip"),
        ("</worldbody>", '<body><geom size="1"/></body>' * 3000 + "</worldbody>", "3,006 bodies"),
        ("</worldbody>", '<replicate count="100000000"><geom size="1"/></replicate></worldbody>', "100,000,000"),
        ("<worldbody>", '<size nkey="2000000000"/><worldbody>', "nkey"),
    ],
    ids=lambda text: text[:20],
)
def test_a_robot_that_compiles_but_cannot_exist(folder, refused, old, new, word):
    (folder / "table.xml").write_text(TABLE.replace(old, new))
    refused(ROLLOUT, word)


ENDLESS = """
    n = Constant<value = int64 {4000000000000000000}>()
    last = Loop(n, , obs) <body = each (int64 i, bool go, float[1, 10] x) => (bool on, float[1, 10] y) {
        on = Identity(go)
        y = Identity(x)
    }>
    picks = Constant<value = int64[4] {0, 1, 2, 3}>()
    actions = Gather<axis = 1>(last, picks)
"""
OUT_OF_RANGE = f"""
    scale = Constant<value = float[10, 4] {{{", ".join(["1000"] * 40)}}}>()
    large = MatMul(obs, scale)
    picks = Cast<to = 7>(large)
    actions = GatherElements<axis = 1>(obs, picks)
"""


@pytest.mark.parametrize(
    ("body", "word"), [(ENDLESS, "takes more than"), (OUT_OF_RANGE, "fails on some inputs")], ids=["endless", "range"]
)
def test_a_graph_that_loads_but_cannot_run(folder, refused, body, word):
    head = '<ir_version: 8, opset_import: ["": 17]> toy (float[1, 10] obs) => (float[1, 4] actions)'
    onnx.save(onnx.parser.parse_model(f"{head} {{{body}}}"), folder / "toy.onnx")
    refused(ROLLOUT, word)
