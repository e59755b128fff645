"""What must hold for any input: round trips, and agreement with plain or independent implementations."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from optional import imported
from scipy import stats
from traces import make_trace

from harness import frames
from harness.contract import Contract, Observation, dump, load_contract
from harness.controller import TERMS
from harness.controller.observation import Observer
from harness.files import validate
from harness.hardware.signals import Fault, MotorCommand, Remote
from harness.hardware.unitree import messages
from harness.hardware.unitree.codec import crc
from harness.hardware.unitree.remote import BUTTONS, STOPS, decode_remote, encode_remote
from harness.recording.unitree import DEFINITIONS
from harness.results.differences import mean_difference
from harness.results.statistics import holm, quantile, success_interval
from harness.scenario import Command, Push, Scenario, Uniform, Walk
from harness.trace import Ending, read_trace, write_trace

seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=HealthCheck)
finite = st.floats(allow_nan=False, allow_infinity=False)
positive = st.floats(0, exclude_min=True, allow_infinity=False)
ranges = st.lists(finite, min_size=2, max_size=2).map(sorted)
LIKE_OTHER_YAML = [
    "1e3",
    "1.",
    "no",
    "null",
    "~",
    "0x1F",
    "1_000",
    "12:30",
    "2024-01-02",
    "<<",
    "=",
    "a: b",
    "#",
    "é\n",
]
names = st.sampled_from(LIKE_OTHER_YAML) | st.text(st.characters(categories=[*"LNPS"]), min_size=1, max_size=6)
histories = st.fixed_dictionaries(
    {
        "length": st.integers(1, 4),
        "layout": st.sampled_from(["per_term", "per_frame"]),
        "order": st.sampled_from(["oldest_first", "newest_first"]),
        "fill": st.sampled_from(["first", "zeros"]),
        "stride": st.integers(1, 3),
    }
)


@st.composite
def contracts(draw):
    joints = draw(st.lists(names, min_size=1, max_size=3, unique=True))

    def per_joint(values):
        listed = st.lists(values, min_size=len(joints), max_size=len(joints))
        return values | listed | listed.map(lambda each: dict(zip(joints, each, strict=True)))

    def keys(required, **optional):
        return st.fixed_dictionaries(required, optional=optional)

    term = keys({"term": st.just("clock"), "period": positive}, scale=finite, clip=ranges, input=names)
    values = keys(
        {
            "joints": st.just(joints),
            "control_hz": st.floats(1e-3, 1e4),
            **dict.fromkeys(("default_pose", "kp", "kd"), per_joint(positive)),
            "observation": keys({"terms": st.lists(term, min_size=1, max_size=2)}, history=histories, clip=ranges),
            "action": keys({"scale": per_joint(finite)}, offset=per_joint(finite), clip=ranges, output=names),
        },
        torque_limit=per_joint(positive),
        commands=keys({}, vx=ranges, clamp=st.booleans()),
        claims=keys({}, push=positive, friction=ranges),
        gait=keys({"period": positive, "stance": st.dictionaries(names, ranges, min_size=1, max_size=2)}),
    )
    return validate(Contract, draw(values))


@settings(seeded, max_examples=100, phases=[Phase.generate])  # shrinking one takes half a minute
@given(contracts())
def test_a_saved_contract_loads_as_it_was(tmp_path, contract):
    (tmp_path / "policy.yaml").write_text(dump(contract))
    loaded = load_contract(tmp_path / "policy.onnx")
    assert (loaded.plain(), loaded.digest) == (contract.plain(), contract.digest)


@seeded
@given(st.data(), st.integers(1, 5), st.sampled_from(Ending), names, st.floats(), st.integers(0, 2**63))
def test_a_saved_trace_reads_back_bit_for_bit(tmp_path, data, rows, ending, name, limit, seed):
    events = [Push(Uniform(0, 1), (data.draw(finite), 0)), Command(0.5, vx=data.draw(finite))]
    scenario = Scenario(Walk(data.draw(finite)), events=events, friction=Uniform(0.1, 1), payload=1)
    whole = make_trace(ending=ending)
    joints = tuple(joint.model_copy(update={"name": name, "upper": limit}) for joint in whole.info.joints)
    info = whole.info.model_copy(update={"trial": scenario.trial(rows, seed), "joints": joints})
    kept = {"joint_pos", *data.draw(st.sets(st.sampled_from(sorted(whole.channels)), max_size=4))}
    kinds = {key: bool if key == "foot_contact" else np.float32 for key in sorted(kept)}
    channels = {key: data.draw(arrays(kind, (rows, *whole.channels[key].shape[1:]))) for key, kind in kinds.items()}
    write_trace(replace(whole, info=info, channels=channels), tmp_path / "trace.npz")
    read = read_trace(tmp_path / "trace.npz")
    assert (read.trial, json.loads(read.info.model_dump_json())) == (info.trial, json.loads(info.model_dump_json()))
    assert {k: v.tobytes() for k, v in read.channels.items()} == {k: v.tobytes() for k, v in channels.items()}


@seeded
@given(st.lists(st.floats(0, 11), min_size=2, max_size=2).map(sorted))
def test_windows_split_a_trace_without_loss(cuts):
    trace = make_trace()
    parts = [trace.window(*span) for span in zip([0, *cuts], [*cuts, np.inf], strict=True)]
    assert np.array_equal(np.concatenate([part.time for part in parts]), trace.time)


quaternions = arrays(float, (5, 4), elements=st.floats(-1, 1), fill=st.nothing()).map(
    lambda raw: (quat := raw + 2 * np.copysign(1, raw[:, :1]) * frames.IDENTITY) / np.linalg.norm(quat, axis=1)[:, None]
)


@seeded
@given(quaternions, arrays(float, (5, 3), elements=st.floats(-1e3, 1e3)), st.floats(-100, 100))
def test_rotations_undo_themselves_and_ignore_their_batch(quat, vector, angle):
    rotated = frames.rotate(quat, vector)
    np.testing.assert_allclose(frames.rotate_inverse(quat, rotated), vector, atol=1e-9)
    assert np.array_equal(rotated[3], frames.rotate(quat[3], vector[3]))
    turned = frames.multiply(frames.from_axis_angle(frames.UP, angle), quat)
    np.testing.assert_allclose(np.cos(frames.tilt(turned)), np.cos(frames.tilt(quat)), atol=1e-12)
    np.testing.assert_allclose(frames.wrap(frames.heading(turned) - frames.heading(quat) - angle), 0, atol=1e-9)


class Tagged:
    """Stands for a controller's inputs. Each value tells its step, trial, term and place."""

    def __init__(self, step):
        self.step, self.time = step, np.zeros(2)


def tagged(inputs, tag: int, width: int):
    return 1000 * (inputs.step + 1) + 100 * np.arange(2)[:, None] + 10 * tag + np.arange(width)


@seeded
@given(histories, st.lists(st.tuples(st.integers(1, 3), st.integers(1, 4)), min_size=1, max_size=3), st.integers(0, 11))
def test_a_history_holds_what_a_plain_list_would(monkeypatch, history, sizes, restart):
    monkeypatch.setitem(TERMS._entries, "tagged", tagged)
    per_term = history["layout"] == "per_term"
    terms = [
        {"term": "tagged", "tag": tag, "width": width, "history": length if per_term else history["length"]}
        for tag, (width, length) in enumerate(sizes)
    ]
    observer = Observer(validate(Observation, {"terms": terms, "history": history}), Tagged(0))

    def samples(term, trial, row, start):
        steps = [row - age * history["stride"] for age in range(term["history"])]
        for step in steps if history["order"] == "newest_first" else steps[::-1]:
            value = tagged(Tagged(max(step, start)), term["tag"], term["width"])[trial]
            yield value * (step >= start or history["fill"] == "first")

    for row in range(12):
        if row == restart:
            observer.reset(np.array([1]))
        for trial, seen in enumerate(observer(Tagged(row))):
            start = restart if trial and row >= restart else 0
            blocks = [list(samples(term, trial, row, start)) for term in terms]
            ordered = blocks if per_term else zip(*blocks, strict=True)
            assert seen.tolist() == [value for block in ordered for sample in block for value in sample]


CODECS = [*messages.STATE.values(), *messages.COMMAND.values(), messages.BATTERY, messages.SPORT]


def numbers(values):
    """The bytes of every number in a message, without its padding."""
    return (
        [part for name in values.dtype.names for part in numbers(values[name])]
        if values.dtype.names
        else [values.tobytes()]
    )


@seeded
@given(st.sampled_from(CODECS), st.integers(0), st.integers(1, 100))
def test_a_unitree_message_survives_the_wire_and_a_short_one_is_a_fault(codec, seed, lost):
    message = np.frombuffer(np.random.default_rng(seed).bytes(codec.layout.itemsize), codec.layout).reshape(())
    wire = codec.encode(message)
    assert numbers(codec.decode(wire)) == numbers(message)
    with pytest.raises(Fault):
        codec.decode(wire[:-lost])


@pytest.mark.parametrize("codec", CODECS[:4])
def test_unitrees_wire_format_is_the_cdr_that_rosbags_writes(codec):
    types = imported("rosbags.typesys")
    store = types.get_typestore(types.Stores.EMPTY)
    for name, text in DEFINITIONS.items():
        store.register(types.get_types_from_msg(text, name))
    name = codec.layout.metadata["typename"].replace(".msg.dds_.", "/msg/").removesuffix("_")
    content = np.random.default_rng(0).integers(1, 100, codec.layout.itemsize, np.uint8)
    wire = codec.encode(content.view(codec.layout).reshape(()))
    assert bytes(store.serialize_cdr(store.deserialize_cdr(wire, name), name)) == wire


@seeded
@given(arrays("<u4", st.integers(1, 20)))
def test_the_crc_is_the_bitwise_one(words):
    register = 0xFFFFFFFF
    for word in words.tolist():
        register ^= word
        for _ in range(32):
            register = (register << 1 ^ 0x04C11DB7 * (register >> 31)) & 0xFFFFFFFF
    assert crc(words) == register


@seeded
@given(st.tuples(*[st.floats(-3, 3)] * 3), st.frozensets(st.sampled_from(BUTTONS)), st.booleans())
def test_the_remote_survives_the_wire_and_a_stop_is_never_lost(velocity, buttons, stop):
    full = (1.0, 0.5, 2.0)
    heard = decode_remote(encode_remote(Remote(velocity, buttons, stop=stop), full), full)
    assert heard.velocity == pytest.approx(np.clip(velocity, np.negative(full), full), abs=1e-6)
    assert heard.buttons >= buttons
    assert heard.stop == (stop or any(keys <= buttons for keys in STOPS))


@seeded
@given(st.permutations("abcd"), st.permutations("abcd"), arrays(float, (5, 4), elements=finite))
def test_a_ros_command_reaches_its_joints_in_any_order(sent_in, expected_in, values):
    imported("cyclonedds")
    from harness.hardware.ros2.messages import Matrix, decode_command, encode_command

    wire = encode_command(MotorCommand(values), list("abcd"), sent_in).serialize()
    assert np.array_equal(decode_command(Matrix.deserialize(wire), list("abcd"), expected_in).values, values)


@seeded
@given(st.integers(1, 300), st.floats(0, 1))
def test_an_interval_covers_the_true_rate_95_times_in_100(trials, rate):
    low, high = np.transpose([success_interval(successes, trials) for successes in range(trials + 1)])
    chances = np.exp(stats.binom.logpmf(np.arange(trials + 1), trials, rate))
    assert chances[(low <= rate) & (rate <= high)].sum() >= 0.95


@seeded
@given(arrays(float, st.integers(1, 20), elements=st.floats(-1e6, 1e6)), st.floats(0, 1), st.integers(1, 20))
def test_a_quantile_is_numpys_and_a_lost_trial_never_helps(values, share, lost):
    assert quantile(values, share, np.inf) == pytest.approx(np.quantile(values, share), abs=1e-6)
    with_losses = np.where(np.arange(len(values)) < lost, np.nan, values)
    assert quantile(with_losses, share, -np.inf) <= quantile(values, share, np.inf) + 1e-6
    assert quantile(with_losses, share, np.inf) >= quantile(values, share, np.inf) - 1e-6


@seeded
@given(st.lists(st.floats(0, 0.06), max_size=8))
def test_holm_lies_between_bonferroni_and_no_correction(p_values):
    for p, is_significant in zip(p_values, holm(p_values, 0.05), strict=True):
        assert (p <= 0.05 / len(p_values)) <= is_significant <= (p <= 0.05)


@seeded
@given(st.integers(0), st.integers(2, 30), st.floats(-2, 2), st.floats(0, 1), st.booleans())
def test_a_difference_in_one_case_is_students_t_test(seed, count, shift, margin, paired):
    old, new = np.random.default_rng(seed).normal([[0], [shift]], size=(2, count))
    expected = (stats.ttest_rel if paired else stats.ttest_ind)(new - margin, old, alternative="greater")
    found = mean_difference([(old, new)], paired, margin)
    assert (found.p_worse, found.low - margin) == pytest.approx((expected.pvalue, expected.confidence_interval().low))
