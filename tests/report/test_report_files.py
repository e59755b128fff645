"""What the report, the summary and the table of trials say."""

import json
import re
import shutil
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from markdown_it import MarkdownIt

from harness import load_run, trial_table
from harness.cli import main
from harness.report import write_report
from harness.report.meshes import robot_meshes
from harness.results import RunFolder, open_run
from harness.results.verdict import conclude
from harness.robot import load_robot
from harness.trace import Trace, write_trace


def words(folder, section=None):
    html = (folder / "report.html").read_text()
    html = re.search(f'<section id="{section}">.*?</section>' if section else "<main.*</main>", html, re.DOTALL)[0]
    return " ".join(unescape(re.sub(r"(?s)<script.*?</script>|<[^>]*>", " ", html)).split())


def test_it_has_every_plot_with_units(run):
    text = words(run, "tests")
    titles = ["Path from above", "Forward speed", "Footfalls", "Joint trajectory", "Phase portrait"]
    titles += ["Torque against its limit", "Distribution of inference time"]
    labels = ["x (m)", "vx (m/s)", "time (s)", "angle (rad)", "speed (rad/s)", "inference time (ms)"]
    assert [wanted for wanted in titles + labels if wanted not in text] == []


def test_it_counts_successes_with_exact_intervals(run):
    assert "8 of 8 63-100%" in words(run, "tests")  # 0.025 ** (1 / 8)
    assert "0 of 2 0-84%" in words(run, "tests")


def test_it_says_what_did_not_gate(run):
    text = words(run, "gaps")
    assert "no terrain is claimed Climbs" in text
    assert "It sways <b>on purpose</b>." in text
    assert "Restitution" in text


def test_its_replay_command_works(run, project, monkeypatch, capsys):
    monkeypatch.chdir(project)
    assert main(re.search(r"harness (replay \S+)", words(run, "findings"))[1].split()) == 0
    assert "fell" in capsys.readouterr().out


def test_a_baseline_shows_what_got_worse(limp_run):
    assert "upright Walks in mujoco 100% 0%" in words(limp_run, "baseline")
    assert "Worse than the baseline" in words(limp_run, "findings")


def test_a_run_that_was_cut_short_says_so(copy):
    folder, whole = open_run(copy), load_run(copy)
    passed = tuple(test for test in whole.tests if test.outcome == "pass")
    for tests in (passed, ()):
        cut = whole.model_copy(update={"tests": tests, "partial_because": ("7 tests did not finish",)})
        folder.write(conclude(cut, ["the run was interrupted"]))
        write_report(copy)
        for text in (words(copy), (copy / "summary.md").read_text()):
            assert all(part in text for part in ("ERROR (partial)", "was interrupted", "7 tests did not finish"))
            assert "fit to ship" not in text


def test_a_run_without_its_traces_still_has_a_report(copy):
    shutil.rmtree(copy / "traces")
    assert main(["report", str(copy)]) == 0
    assert "FAIL: not fit to ship" in words(copy)
    assert "traces are missing" in words(copy)


def test_channels_that_were_not_measured_are_not_plotted(copy):
    folder = open_run(copy)
    for path in folder.traces.iterdir():
        trace = folder.trace(path.stem)
        write_trace(Trace(trace.info, {k: v for k, v in trace.channels.items() if k.startswith("joint_")}), path)
    write_report(copy)
    assert "Phase portrait" in words(copy)
    assert "Path from above" not in words(copy)


def test_a_newer_format_is_refused(copy, capsys):
    (copy / "results.json").write_text(json.dumps({"format": 99}))
    assert main(["report", str(copy)]) == 4
    assert "format 99 is newer" in capsys.readouterr().err


def test_many_more_trials_cost_no_more_traces_or_space(copy, monkeypatch):
    folder, run, size = open_run(copy), load_run(copy), (copy / "report.html").stat().st_size

    def enlarged(test):
        more = [
            t.model_copy(update={"name": f"{t.name}-more-{n}", "index": n}) for t in test.trials for n in range(10, 30)
        ]
        return test.model_copy(update={"trials": (*test.trials, *more)})

    folder.write(run.model_copy(update={"tests": tuple(map(enlarged, run.tests))}))
    read, original = [], RunFolder.trace
    monkeypatch.setattr(RunFolder, "trace", lambda self, name: read.append(name) or original(self, name))
    write_report(copy)
    assert read
    assert not [name for name in read if "-more-" in name]
    assert (copy / "report.html").stat().st_size < 1.05 * size


def test_the_table_has_each_trial_of_each_test(run):
    table, saved = trial_table(run), pd.read_csv(run / "trials.csv")
    assert len(table) == len(saved) == 2 * (8 + 2 + 2 + 2)
    by_test = saved.groupby("test").success.mean().rename(lambda name: name.partition("::test_")[2])
    assert by_test.to_dict() == {"climbs": 0, "is_steady": 1, "takes_a_blow": 0, "walks": 1}
    assert set(table[table.case == "=1+1"].friction) == {0.6}
    assert set(saved[saved.friction == 0.6].case) == {"'=1+1"}
    np.testing.assert_allclose(saved.peak_tilt, table.peak_tilt)
    assert saved.peak_tilt.count() == 4


def test_names_stay_text_in_markdown_and_junit(limp_run):
    html = MarkdownIt("commonmark").enable("table").render((limp_run / "summary.md").read_text())
    assert "<code>&lt;script&gt;alert(1).onnx</code>" in html
    assert set(re.findall(r"<(\w+)", html)) <= {*"h2 p ul li code strong table thead tbody tr th td".split()}  # noqa: SIM905
    assert "@someone" not in re.sub("<code>.*?</code>", "", html)
    junit = ElementTree.parse(limp_run.with_suffix(".xml"))
    assert "rate upright" in {entry.get("name") for entry in junit.iter("property")}


def test_a_large_hull_is_thinned_but_keeps_its_size():
    robot = load_robot("biped")
    points = np.random.default_rng(0).normal(size=(5000, 3))
    points *= (0.3, 0.05, 0.1) / np.linalg.norm(points, axis=1, keepdims=True)
    hull = replace(robot.links[0].shapes[0], kind="mesh", vertices=points, quat=np.array([1.0, 0, 0, 0]))
    robot = replace(robot, links=(replace(robot.links[0], shapes=(hull,)), *robot.links[1:]))
    corners = np.reshape(robot_meshes(robot)[0][0]["corners"], (-1, 3))
    assert len(corners) < 150
    np.testing.assert_allclose(np.ptp(corners, axis=0), (0.6, 0.1, 0.2), rtol=0.05)


def test_links_with_no_shapes_are_drawn_as_sticks():
    robot = load_robot("biped")
    meshes = robot_meshes(replace(robot, links=tuple(replace(link, shapes=()) for link in robot.links)))
    for link in robot.links[1:]:
        corners = np.concatenate([np.reshape(mesh["corners"], (-1, 3)) for mesh in meshes[link.parent]])
        assert np.linalg.norm(corners - link.pos, axis=1).min() < 0.03
