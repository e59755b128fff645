"""The native contract: writing it, extending others, and getting it wrong."""

from dataclasses import replace

import pytest
import yaml
from graphs import LEGS, go2_contract, save_linear, save_yaml

from harness.contract import dump, load_contract, table
from harness.contract.draft import fitting_layouts
from harness.contract.native import PRESETS
from harness.controller import Observer
from harness.errors import SetupError
from harness.files import MAX_YAML_BYTES
from harness.rollout import load_subject
from harness.scenario import Terrain


@pytest.fixture
def load(corpus, tmp_path):
    def subject(contract):
        save_yaml(tmp_path / "policy.yaml", contract)
        policy = save_linear(tmp_path / "policy.onnx", 12)
        return load_subject(policy, robot=corpus / "rl_sar_go2_himloco/model/scene.xml")

    return subject


@pytest.mark.parametrize("kp", [40, [40] * 12, dict.fromkeys(LEGS, 40), {"*": 40}])
def test_a_pattern_overrides_only_its_joints_however_the_base_is_written(load, tmp_path, kp):
    save_yaml(tmp_path / "base.yaml", go2_contract(kp=kp))
    subject = load({"extends": "base.yaml", "kp": {"*calf*": 60}, "action": {"filter": 0.5}})
    assert subject.wiring.kp.tolist() == [40, 40, 60] * 4
    assert subject.contract.action.scale == 0.25
    sources = {key: source for key, _, source in table(subject.contract)}
    assert sources["action.scale"].endswith("base.yaml")
    assert sources["action.filter"].endswith("policy.yaml")
    assert sources["pd"] == "default"


def test_one_term_of_a_preset_can_be_changed(tmp_path):
    keys = {"extends": "legged_gym", "observation": {"terms": {"joint_velocity": {"scale": 0.1}}}}
    contract = load_contract(tmp_path / "p.onnx", save_yaml(tmp_path / "c.yaml", go2_contract(**keys)))
    assert [term.scale for term in contract.observation.terms] == [2, 0.25, 1, (2, 2, 0.25), 1, 0.1, 1]
    assert contract.source("observation.clip") == "preset legged_gym"


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_is_offered_for_its_own_width(bundle, tmp_path, preset):
    path = save_yaml(tmp_path / "c.yaml", go2_contract(extends=preset, observation={}))
    contract, inputs = load_contract(tmp_path / "p.onnx", path), bundle("playground_go1").controller([Terrain()]).inputs
    width = len(Observer(contract.observation, replace(inputs, readings=contract.sensors.blank(1))).layout)
    assert any(f"`extends: {preset}`" in layout for layout in fitting_layouts(width, 12))
    assert not any(f"`extends: {preset}`" in layout for layout in fitting_layouts(width + 1, 12))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"contol_hz": 50}, "unknown key 'contol_hz'. Did you mean 'control_hz'"),
        ({"action": {"scale": 1, "clp": 1}}, "action: unknown key 'clp'. Did you mean 'clip'"),
        ({"kp": [40] * 11}, "kp: 11 values for 12 joints"),
        ({"kp": {"*hip*": 40}}, "kp: no value for FL_thigh_joint"),
        ({"kp": {"*": 40, "*knee*": 1}}, r"unknown joint '\*knee\*'"),
        ({"kp": -1}, "kp: Input should be greater than or equal to 0"),
        ({"kp": float("nan")}, "kp: Input should be a finite number"),
        ({"kp": "???"}, r"kp: it is still \?\?\?"),
        ({"kp": None}, "kp: expected a number.*not None"),
        ({"kp": "stiff"}, "kp: .*not 'stiff'"),
        ({"joints": [*LEGS[:11], "tail"]}, "unknown joint 'tail'"),
        ({"joints": [*LEGS[:11], LEGS[0]]}, "'FL_hip_joint' is listed 2 times"),
        ({"control_hz": 60}, "no multiple of the physics step.*physics_dt: 0.00208333"),
        ({"commands": {"vx": [1, -1]}}, r"must be \[lowest, highest\]"),
        ({"action": {"type": "torque", "scale": 1}}, "torque actions are not supported"),
        ({"action": 0.25}, "action: .*not 0.25"),
        ({"torque_speed": {"knee": 20, "no_load": 10}}, "`knee` must be below `no_load`"),
        ({"observation": {"terms": ["gravity"], "history": {"length": 5}}}, "history.layout` is missing"),
        ({"extends": "leged_gym"}, "Did you mean 'legged_gym'"),
        ({"extends": "policy.yaml"}, "goes round in a circle"),
        ({"extends": "legged_gym", "observation": {"terms": {"clock": {}}}}, "unknown term 'clock'"),
        ({"format": 2}, "format 2 is newer"),
        ({"recurrent": {"h": "actions"}}, "unknown input 'h'"),
    ],
)
def test_a_bad_contract_is_refused_with_the_key_and_the_fix(load, keys, message):
    with pytest.raises(SetupError, match=message):
        load(go2_contract(**keys))


def test_a_drafts_blanks_yield_to_a_preset(tmp_path):
    draft = go2_contract(extends="legged_gym", control_hz="???", observation={"terms": "???"})
    assert load_contract(tmp_path / "p.onnx", save_yaml(tmp_path / "c.yaml", draft)).control_hz == 50


def test_every_missing_key_is_listed_at_once(load):
    with pytest.raises(SetupError, match=r"(?s)default_pose: no file gives it.*kd: no file gives it.*policy\.yaml"):
        load({key: value for key, value in go2_contract().items() if key not in ("kd", "default_pose")})


def test_a_contract_that_was_only_found_may_not_run_python(load, tmp_path):
    (tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(SetupError, match=r"runs Python. To allow that, pass --contract"):
        load(go2_contract(["mine.py:term"]))
    assert not (tmp_path / "ran").exists()


def test_python_tags_are_plain_data(tmp_path):
    text = yaml.safe_dump(go2_contract()) + f"companion: !!python/object/apply:os.mkdir [{tmp_path / 'ran'}]\n"
    (tmp_path / "policy.yaml").write_text(text)
    with pytest.raises(SetupError, match="companion"):
        load_contract(tmp_path / "policy.onnx")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("0.25", "'0.25'").encode(),
        lambda text: text.replace("0.001", "1e-3").encode(),
    ],
)
def test_files_as_people_save_them_give_the_same_contract(tmp_path, resave):
    clean = save_yaml(tmp_path / "clean.yaml", go2_contract(physics_dt=0.001))
    folder = tmp_path / "mes modèles [v2]"
    folder.mkdir()
    (folder / "marché.yaml").write_bytes(resave(clean.read_text()))
    assert dump(load_contract(folder / "marché.onnx")) == dump(load_contract(tmp_path / "clean.onnx"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds nothing"),
        ("kp: 1\nkp: 2", "'kp' is given twice"),
        ("kp: [1", "not valid YAML"),
        ("name: robot\nversion: 2", "neither a contract nor a known config"),
        ("kp: " + "[" * 50 + "]" * 50, "40 levels"),
        ("kp: " + "[" * 100_000, "not valid YAML"),
        (
            "a: &a [1]\n"
            + "".join(f"{b}: &{b} [{f'*{a},' * 9}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)),
            "values",
        ),
        ("#" * (MAX_YAML_BYTES + 1), "the limit is"),
    ],
    ids=lambda value: value[:12],
)
def test_a_file_that_is_no_contract_is_refused(tmp_path, text, message):
    (tmp_path / "policy.yaml").write_text(text)
    with pytest.raises(SetupError, match=message):
        load_contract(tmp_path / "policy.onnx")


def test_only_values_for_each_joint_are_saved_as_one(tmp_path):
    """A robot's feet may be named as its joints are."""
    gait = {"period": 1, "stance": dict.fromkeys(LEGS, (0.0, 0.5))}
    saved = load_contract(
        tmp_path / "p.onnx", save_yaml(tmp_path / "c.yaml", go2_contract(gait=gait, kp=dict.fromkeys(LEGS, 9)))
    )
    assert (saved.plain()["kp"], list(saved.plain()["gait"]["stance"])) == (9, list(LEGS))
