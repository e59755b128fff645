"""The docs' links lead somewhere, their commands exist, and their examples run."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pandas
import pytest
import typer
import yaml
from optional import imported
from toys import write_policy

from harness.cli import build_app, main
from harness.contract import Contract, load_contract
from harness.files import validate
from harness.hardware.rigfile import Rig
from harness.recording.mapping import Mapping
from harness.results.settings import Settings
from harness.robot import RobotSpec

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
FENCED = re.compile(r"```(\w*)\n(.*?)```", re.DOTALL)
IMPORTS = """
from hypothesis import given, settings, strategies as st
from harness.analysis.falsification import strategies
from harness.metrics import *
from harness.suite import *
"""
"""What a short example leaves out."""


def blocks(page, *languages):
    path = page if isinstance(page, Path) else ROOT / "docs" / f"{page}.md"
    return [text for language, text in FENCED.findall(path.read_text()) if language in languages]


def commands(page):
    """From shell blocks, and from code in the prose."""
    lines = "".join(blocks(page, "sh", "console", "")).replace("\\\n", " ").replace("&&", "\n").splitlines()
    lines += re.findall(r"`([^`]+)`", FENCED.sub("", page.read_text()))
    found = (re.sub(r"^\$ |\s#.*|[\[\]]", "", " ".join(line.split())) for line in lines)
    return [line.split() for line in found if re.match(r"(harness|pytest|make|python) [^|]", line)]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@cache
def pytest_options():
    usage = subprocess.run([sys.executable, "-m", "pytest", "--help"], capture_output=True, text=True, check=True)
    return set(re.findall(r"(?<![\w-])--?[\w-]+", usage.stdout)) | {"--junitxml"}  # help shows its other spelling


def run_examples(folder, examples, policy):
    (folder / "test_examples.py").write_text("\n".join([IMPORTS, *examples]))
    options = [f"--policy={ROOT / 'policies' / policy}", "--engine=mujoco", "--harness-trials=2", "--harness-jobs=1"]
    done = subprocess.run([sys.executable, "-m", "pytest", *options], cwd=folder, capture_output=True, text=True)
    tests = len(re.findall(r"^def test_", "".join(examples), re.MULTILINE))
    assert (done.returncode, f"{tests} passed" in done.stdout) == (0, True), done.stdout


@each_page
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", FENCED.sub("", page.read_text())):
        linked = page.parent / target if target else page
        assert linked.exists()
        assert not anchor or anchor in anchors(linked)


def test_the_readme_lists_every_page():
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])


@each_page
def test_commands_and_their_options_exist(page):
    for program, *words in commands(page):
        options = {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)}
        if program == "make":
            assert re.search(rf"^{words[0]}:", (ROOT / "Makefile").read_text(), re.MULTILINE)
        elif program == "python":
            assert (ROOT / (words[1].replace(".", "/") if words[0] == "-m" else words[0])).exists()
        elif program == "pytest":
            assert options <= pytest_options()
        else:
            command, names = typer.main.get_command(build_app()), [word for word in words if word not in options]
            while names and hasattr(command, "commands"):
                command = command.commands[names.pop(0)]
            known = {"--help", *(name for parameter in command.params for name in parameter.opts)}
            assert options <= known | (pytest_options() if command.name in ("run", "audit") else set()), words


@each_page
def test_python_examples_compile(page):
    for example in blocks(page, "python"):
        compile(example, page.name, "exec")


def test_the_readmes_commands_gate_a_policy(tmp_path):
    """As written, but for the install, with one short test of the suite."""
    write_policy(tmp_path / "model.onnx")
    shutil.copy(tmp_path / "table.xml", tmp_path / "scene.xml")
    script = blocks(PAGES[0], "sh")[1].partition("\n")[2]
    environment = os.environ | {"PYTEST_ADDOPTS": "--engine=mujoco --harness-trials=1 --harness-jobs=1 -k stands_still"}
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("PASS (partial)")) == (0, 2), done.stdout + done.stderr


def test_the_examples_of_scenarios_pass_on_the_built_in_walker(tmp_path):
    few = blocks("finding-failures", "python")[1].replace("max_examples=30", "max_examples=2")
    run_examples(tmp_path, [*blocks("scenarios", "python"), *blocks("metrics", "python"), few], "walker.onnx")
    assert blocks(PAGES[0], "python")[0] in blocks("scenarios", "python")[0]


def test_the_example_of_perception_passes_on_the_built_in_navigator(tmp_path):
    imported("embreex")
    run_examples(tmp_path, blocks("perception", "python"), "navigator.onnx")


def test_the_example_of_pandas_reads_a_run(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/stored/run", tmp_path / "reports/latest")
    monkeypatch.chdir(tmp_path)
    assert main(["report", "reports/latest"]) == 0
    monkeypatch.setenv("MPLBACKEND", "agg")
    Path("example.py").write_text(blocks("ci", "python")[0].replace('"friction"', '"index"'))  # this run varies none
    assert runpy.run_path("example.py", {"pandas": pandas})["trials"].trial.nunique() == 8


@pytest.mark.parametrize(
    ("page", "index", "schema"),
    [
        ("contracts", 0, Contract),
        ("hardware", 0, Rig),
        ("recordings", 0, Mapping),
        ("recordings", 2, Settings),
        ("robots", 0, RobotSpec),
        ("suite", 0, Settings),
    ],
)
def test_yaml_examples_are_valid(page, index, schema):
    assert validate(schema, yaml.safe_load(blocks(page, "yaml")[index]))


def test_the_example_of_sensors_extends_a_contract(tmp_path):
    (tmp_path / "c.yaml").write_text(f"extends: {ROOT / 'policies/walker.yaml'}\n{blocks('perception', 'yaml')[0]}")
    sensors = load_contract(tmp_path / "p.onnx", tmp_path / "c.yaml").sensors
    assert (sensors.lidars["rear"].rays, sensors.grid.shape) == ((128, 128), (40, 32, 32))
