"""Importing CSV and npz: the forms that people save, uneven clocks, and what is refused."""

import json
import pickle

import numpy as np
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from harness.cli import main
from harness.errors import SetupError
from harness.recording import import_log, load_recording
from harness.recording.formats import base, table
from harness.trace import NotMeasured

TIME = np.arange(300) / 200
ANGLES = np.stack([np.sin(5 * TIME), 0.5 * np.cos(7 * TIME)], axis=1)
SPEEDS = np.stack([5 * np.cos(5 * TIME), -3.5 * np.sin(7 * TIME)], axis=1)
MAPPING = {
    "base": "fixed",
    "joints": ["hip", "knee"],
    "time": {"column": "t", "unit": "s"},
    "joint_pos": {"columns": "q{i}", "unit": "rad"},
}
WITH_SPEEDS = {"joint_vel": {"columns": "v{i}", "unit": "rad/s"}}
TEXT = "t,q0,q1\n" + "".join(f"{t:.3f},{a:.6f},{b:.6f}\n" for t, (a, b) in zip(TIME, ANGLES, strict=True))
EUROPEAN = TEXT.replace(",", ";").replace(".", ",")


@pytest.fixture
def imported(tmp_path):
    def load(log, **changes):
        """From the text of a CSV file, or the arrays of an archive."""
        (tmp_path / "map.yaml").write_text(yaml.safe_dump(MAPPING | changes))
        if isinstance(log, dict):
            np.savez(path := tmp_path / "log.npz", **log)
        else:
            (path := tmp_path / "log.csv").write_bytes(log if isinstance(log, bytes) else log.encode())
        return import_log(path, tmp_path / "map.yaml")

    return load


def arrays(rows=slice(None), **changes):
    columns = {"t": TIME, "q0": ANGLES[:, 0], "q1": ANGLES[:, 1], "v0": SPEEDS[:, 0], "v1": SPEEDS[:, 1]}
    return {name: values[rows] for name, values in columns.items()} | changes


def notes(trace):
    return " ".join(trace.info.log.notes)


def with_line(number, line, text=TEXT):
    lines = text.splitlines()
    lines[number - 1] = line
    return "\n".join(lines) + "\n"


FORMS = {
    "plain": (TEXT, ""),
    "semicolons and decimal commas": (EUROPEAN, ""),
    "tabs": (TEXT.replace(",", "\t"), ""),
    "numpy.savetxt": ("# " + TEXT.replace(",", " "), ""),
    "quoted decimal commas": ('"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1], ""),
    "windows": ("\ufeff" + TEXT.replace("\n", "\r\n"), ""),
    "case and spaces": (TEXT.upper().replace(",", " , "), ""),
    "trailing delimiters": (TEXT.replace("\n", ",\n"), ""),
    "typographic minus": (TEXT.replace("-", "\N{MINUS SIGN}"), ""),
    "title": ("Run 7 of 2025,,\n\n" + TEXT, "line 1, is left out"),
    "row of units": (TEXT.replace("q1\n", "q1\ns,rad,rad\n"), "line 2, is left out"),
    "empty rows": (TEXT.replace("\n0.500", "\n,,\n\n0.500"), "left out: 2"),
    "cut by a crash": (TEXT + "1.500,0.93", "The last line, 302, was cut short"),
}


@pytest.mark.parametrize(("text", "note"), FORMS.values(), ids=FORMS)
def test_every_form_of_csv_gives_the_same_trace(imported, monkeypatch, text, note):
    monkeypatch.setattr(table, "BLOCK_BYTES", 2000)
    trace = imported(text)
    np.testing.assert_allclose(trace.joint_pos, ANGLES, atol=1e-6)
    assert trace.info.dt == pytest.approx(0.005)
    assert note in notes(trace) if note else not notes(trace)


BAD_TABLES = {
    "a short row": (with_line(250, "1.240,0.5"), "line 250 has 2 cells"),
    "a long row": (with_line(9, "0.035,0,5,1"), "line 9 has 4 cells"),
    "a unit in a cell": (with_line(260, "1.290,0.5 rad,1"), "line 260, column 'q0': '0.5 rad'"),
    "two decimal marks": (with_line(7, "0,025;1.234;0,1", EUROPEAN), "line 7, column 'q0': '1.234'"),
    "an error of a spreadsheet": (with_line(2, "#REF!,0.1,0.5"), "line 2, column 't': '#REF!'"),
    "an open quote": (with_line(30, '0.140,"0.5,1'), "line 30 opens a quote"),
    "a second run": (TEXT + TEXT.partition("\n")[2], "clock goes back by 1.5 s at sample 301"),
    "a repeated name": (TEXT.replace("\n", ",1\n").replace("q1,1", "q1,q1"), "2 columns are named 'q1'"),
    "a missing column": (TEXT.replace("q1", "q_1"), "unknown column 'q1'. Did you mean 'q_1'"),
    "a stray timestamp": (TEXT + "90000,0,0\n", "Remove any stray timestamp"),
    "utf-16": (TEXT.encode("utf-16"), "not UTF-8"),
    "nothing": ("", "no numbers"),
}


@pytest.mark.parametrize(("text", "message"), BAD_TABLES.values(), ids=BAD_TABLES)
def test_a_bad_table_is_refused_with_its_cause(imported, text, message):
    with pytest.raises(SetupError, match=r"log\.csv") as refusal:
        imported(text)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"joint_pos": {"columns": "q{i}"}}, "joint_pos: give its `unit`: rad, deg"),
        ({"joint_pos": {"columns": "q{i}", "unit": "degrees"}}, "Did you mean 'deg'"),
        ({"joint_pos": {"columns": "q0", "unit": "rad"}}, "a column is used twice"),
        ({"joint_pos": {"columns": ["q0"], "unit": "rad"}}, "1 columns are listed, and 2 are needed"),
        ({"joints": ["hip", "hip"]}, "'hip' is listed twice"),
        ({"time": None}, "the mapping needs `time"),
        ({"time": {"column": "t"}}, "with its `unit`"),
        ({"time": {"column": "t", "unit": "ms"}}, "Check the `column` and `unit` of `time`"),
        ({"kp": [1, 2, 3]}, "kp: 3 values"),
        ({"start": 5}, "nothing lies between"),
    ],
)
def test_nothing_in_a_mapping_is_guessed(imported, changes, message):
    with pytest.raises(SetupError) as refusal:
        imported(TEXT, **changes)
    assert message in str(refusal.value)


def test_units_signs_order_and_gains(imported):
    log = {"ms": 1000 * TIME + 1.7e12, "a_knee": np.degrees(-ANGLES[:, 1]), "a_hip": np.degrees(ANGLES[:, 0] - 1)}
    log |= {"kp": np.where(TIME < 1, 60, 20), "kd": 0 * TIME + 2, "spare": TIME}
    trace = imported(
        log,
        time={"column": "ms", "unit": "ms"},
        joint_pos={"columns": "a_{name}", "unit": "deg", "scale": [1, -1], "offset": [1, 0]},
        kp={"columns": "kp", "unit": "Nm/rad"},
        kd={"columns": "kd", "unit": "Nms/rad"},
    )
    np.testing.assert_allclose(trace.joint_pos, ANGLES, atol=1e-5)
    assert trace.kp[[199, 200]].tolist() == [[60, 60], [20, 20]]
    assert trace.joint_values("kd").tolist() == [2, 2]
    assert "leaves out the columns spare" in notes(trace)
    with pytest.raises(NotMeasured):
        _ = trace.torque


@pytest.mark.parametrize("unit", ["wxyz", "xyzw", "deg"])
def test_orientations(imported, unit):
    turns = Rotation.from_euler("xyz", np.outer(TIME, [0.3, -0.5, 1.1]))
    stated = turns.as_euler("xyz", degrees=True) if unit == "deg" else turns.as_quat(scalar_first=unit == "wxyz")
    trace = imported(arrays(r=stated), base_quat_w={"columns": "r[{i}]", "unit": unit})
    np.testing.assert_allclose(trace.base_quat_w, turns.as_quat(scalar_first=True), atol=1e-6)


def test_a_slower_channel_is_held_and_what_it_does_not_cover_is_noted(imported):
    slow = {"columns": "goal[{i}]", "unit": "rad", "time": {"column": "sent", "unit": "s"}}
    trace = imported(arrays(goal=ANGLES[20::4], sent=TIME[20::4] + 0.001), target=slow)
    np.testing.assert_allclose(trace.joint_pos, ANGLES[20:], atol=1e-6)
    np.testing.assert_allclose(trace.target, np.repeat(ANGLES[20::4], 4, axis=0), atol=1e-6)
    assert "In target, the first 0.101 s of the log have no value" in notes(trace)


def test_gaps_are_marked_and_lost_samples_filled(imported):
    trace = imported(arrays(np.r_[:50, 51:100, 120:300]))
    assert np.flatnonzero(trace.gap).tolist() == list(range(100, 120))
    np.testing.assert_allclose(trace.joint_pos[~trace.gap], ANGLES[~trace.gap], atol=1e-3)
    assert "the longest from 0.495 to 0.600 s" in notes(trace)


def test_disorder_repeats_and_empty_cells_are_counted(imported):
    log = arrays(np.r_[:10, 11, 10, 12:20, 19:300])
    log["q0"][40] = np.nan
    trace = imported(log)
    np.testing.assert_allclose(trace.joint_pos, ANGLES, atol=1e-3)
    for note in ("are sorted: 1", "as the next are left out: 1", "from those around them: 1"):
        assert note in notes(trace)


@settings(max_examples=15, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(seed=st.integers(0, 1000), jitter=st.floats(0, 0.004), loss=st.floats(0, 0.1))
def test_an_uneven_clock_keeps_the_signal(imported, seed, jitter, loss):
    random = np.random.default_rng(seed)
    time = np.r_[0, (TIME[1:] + random.uniform(0, jitter, 299))[random.random(299) >= loss]]
    trace = imported({"t": time, "q0": np.sin(5 * time), "q1": time})
    assert trace.info.dt == pytest.approx(0.005, rel=0.15)
    np.testing.assert_allclose(trace.joint_pos[:, 0], np.sin(5 * trace.time), atol=3e-3)


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({}, None),
        ({"time": {"rate": 170}}, "5.88 ms apart by the clock, and 5 ms (200 Hz)"),
        ({"joint_vel": {"columns": ["v1", "v0"], "unit": "rad/s"}}, "do not follow the positions at hip, knee"),
        ({"joint_pos": {"columns": "q{i}", "unit": "rad", "scale": 57.3}}, "check the unit of joint_pos"),
    ],
)
def test_a_clock_or_unit_that_the_data_contradict_is_flagged(imported, changes, warning):
    warnings = imported(arrays(), **WITH_SPEEDS | changes).info.log.warnings
    assert warning in warnings[0] if warning else not warnings


def test_a_log_past_the_limit_is_refused(imported, monkeypatch):
    monkeypatch.setattr(base, "MOST_VALUES", 500)
    with pytest.raises(SetupError, match="limit of 500 values"):
        imported(TEXT)


def test_no_pickle_is_loaded(imported, tmp_path):
    with pytest.raises(SetupError, match="no pickle is loaded"):
        imported(arrays(q0=np.array([{}] * 300)))
    (tmp_path / "log.pkl").write_bytes(pickle.dumps(arrays()))
    with pytest.raises(SetupError, match="none is loaded"):
        import_log(tmp_path / "log.pkl", tmp_path / "map.yaml")


def test_the_draft_must_be_filled_in_and_then_imports(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.csv").write_text(TEXT)
    assert main(["log", "import", "log.csv"]) == 4
    listing, draft = capsys.readouterr().err.split("--mapping:\n")
    assert "q{i}, for i from 0 to 1" in listing
    (mapping := tmp_path / "walk.yaml").write_text(draft)
    assert main(["log", "import", "walk.yaml"]) == 4
    for answer in ("fixed", "hip, knee", "s", "rad"):
        draft = draft.replace('"?"', answer, 1)
    mapping.write_text(draft)
    capsys.readouterr()
    assert main(["log", "import", "walk.yaml", "--json"]) == 0
    saved = load_recording(json.loads(capsys.readouterr().out)["trace"])
    np.testing.assert_allclose(saved.joint_pos, ANGLES, atol=1e-6)
    assert main(["log", "import", "walk.yaml", "--out", "log.csv"]) == 4
    assert (tmp_path / "log.csv").read_text() == TEXT
