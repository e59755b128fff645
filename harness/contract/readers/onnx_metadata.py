"""The metadata that mjlab and BeyondMimic write into the ONNX file."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field

from harness.contract.partial import Unknown, Values
from harness.contract.readers import managers
from harness.contract.readers.base import Context, Reader, Upstream, by_name, has, servos
from harness.errors import SetupError
from harness.files import validate
from harness.robot import Robot

LABELS = {"joint_pos": "joint_pos_rel", "actions": "last_action", "command": "generated_commands"}
"""The stock tasks' labels that are not their function's name."""
MJLAB_SCAN = {"term": "height_scan", "size": [1.6, 1.0], "resolution": 0.1, "order": "x_first"}


def _split(text: object) -> object:
    if not isinstance(text, str):
        return text
    return [part.strip() for part in text.split(",") if part.strip()]


def _split_nested(text: object) -> object:
    """Inner lists are `a;b`, or `[a, b]` in an early spelling."""
    if not isinstance(text, str):
        return text
    return [re.split("[;,]", part.strip("[]() ")) for part in re.findall(r"[\[(][^\])]*[\])]|[^,\s]+", text)]


def _spellings(key: str) -> Any:
    return Field(None, validation_alias=AliasChoices(f"observation_terms_{key}", f"observation_term_{key}"))


Names = Annotated[list[str], BeforeValidator(_split)]
Numbers = Annotated[list[float], BeforeValidator(_split)]
Nested = Annotated[list[list[float]], BeforeValidator(_split_nested)]


class _Metadata(Upstream):
    joint_names: Names
    joint_stiffness: Numbers
    joint_damping: Numbers
    default_joint_pos: Numbers
    action_scale: Numbers
    observation_names: Names
    scales: Nested | None = _spellings("scale")
    clips: Nested | None = _spellings("clip")
    lengths: Numbers | None = _spellings("history_length")
    observation_history_lengths: Numbers | None = None
    """BeyondMimic's spelling."""
    anchor_body_name: str | None = None
    body_names: Names | None = None


def read(data: Values, context: Context) -> Values:
    config = validate(_Metadata, data)
    joints = driven = context.renamed(config.joint_names)
    if len(config.joint_stiffness) < len(joints):  # passive joints have names but no gains
        passive = {joint.name for joint in context.robot().joints if not joint.actuated}
        driven = [name for name in joints if name not in passive]
    pose = by_name("default_joint_pos", config.default_joint_pos, joints)
    kp, kd = (by_name(key, getattr(config, key), driven) for key in ("joint_stiffness", "joint_damping"))
    scale = config.action_scale[0] if len(config.action_scale) == 1 else config.action_scale
    values = servos(context, driven, pose, kp, kd) | {
        "control_hz": Unknown("the export omits the control rate. The stock tasks have `control_hz: 50`."),
        "pd": managers.IMPLICIT,
        "held_joints": {name: {"position": pose[name], "kp": 0, "kd": 0} for name in joints if name not in driven},
        "observation": managers.observation(_terms(config, joints, context), driven),
        "action": {"scale": by_name("action_scale", scale, driven)},
    }
    if config.body_names:
        values["motion"] = {"anchor": config.anchor_body_name, "bodies": config.body_names}
    return values


def _terms(config: _Metadata, joints: list[str], context: Context) -> list[Values]:
    names = config.observation_names

    def per_term(key: str, values: Sequence[Any] | None) -> Sequence[Any]:
        if values is not None and len(values) != len(names):
            raise SetupError(f"it has {len(values)} {key} for {len(names)} observation terms.")
        return values or [None] * len(names)

    lengths = per_term("history lengths", config.lengths or config.observation_history_lengths)
    each = zip(names, per_term("scales", config.scales), per_term("clips", config.clips), lengths, strict=True)
    return [
        managers.processed(_term(name, config, joints, context), scale, clip, length)
        for name, scale, clip, length in each
    ]


def _term(label: str, config: _Metadata, joints: list[str], context: Context) -> Values:
    from_mjlab = config.observation_history_lengths is None
    if label == "command" and config.body_names:
        label = "motion_command"
    if label == "phase":
        why = "the export omits the clock's options"
        options = {"period": 0.6, "zero_below": 0.1}
        return {"term": "clock"} | {
            key: managers.unknown_option("clock", key, value, why) for key, value in options.items()
        }
    if label == "height_scan" and from_mjlab:
        return MJLAB_SCAN | ({} if config.scales else {"scale": 0.2})
    if label == "base_lin_vel" and from_mjlab:
        return {"term": "linear_velocity", "body": _velocimeter(context.robot())}
    term = managers.function_term(LABELS.get(label, label))
    return term | ({"joints": joints} if term["term"] in ("joint_position", "joint_velocity") else {})


def _velocimeter(robot: Robot) -> str:
    """mjlab reads the base's velocity at its IMU."""
    on_base = [name for name, frame in robot.frames.items() if frame.link == 0 and frame.quat[0] == 1]
    return next((name for name in on_base if "imu" in name.lower()), "base")


READER = Reader(has("joint_names", "joint_stiffness", "observation_names"), read)
