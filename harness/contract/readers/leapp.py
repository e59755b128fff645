"""LEAPP bundles. The graph takes raw state and gives final targets and gains, so nothing is scaled here."""

from typing import Any

import numpy as np
from pydantic import PositiveFloat

from harness.contract.partial import Unknown, Values
from harness.contract.readers import managers
from harness.contract.readers.base import Context, Reader, Upstream, by_name, has, servos
from harness.contract.readers.isaac_descriptors import Articulations
from harness.errors import SetupError
from harness.files import read_bytes, validate

MAX_STATE_BYTES = 1_000_000
REFUSED = {"effort": "torque actions", "torques": "torque actions", "velocity": "wheels and other velocity targets"}


class _Port(Upstream):
    name: str
    shape: list[int]
    kind: str | None = None
    element_names: list[list[str] | None] | None = None
    isaaclab_connection: str = ""

    @property
    def names(self) -> list[str]:
        return (self.element_names or [None])[-1] or []


class _Parameters(Upstream):
    model_path: str
    sha256sum: str | None = None


class _Model(Upstream):
    inputs: list[_Port]
    outputs: list[_Port]
    parameters: _Parameters


class _Configs(Upstream):
    frequency: PositiveFloat | None = None


class _Pipeline(Upstream):
    feedback_flow: dict[str, list[str]] | None = None
    initial_values: str | None = None
    configs: _Configs = _Configs()


class _Agile(Upstream):
    articulations: Articulations


class _Bundle(Upstream):
    models: dict[str, _Model]
    pipeline: _Pipeline
    agile: _Agile | None = None


def read(data: Values, context: Context) -> Values:
    bundle = validate(_Bundle, data)
    if len(bundle.models) != 1:
        raise SetupError(f"pipelines of several models ({', '.join(bundle.models)}) are not supported.")
    (model,) = bundle.models.values()
    outputs = {port.kind: port for port in model.outputs}
    for kind, what in REFUSED.items():
        if f"target/joint/{kind}" in outputs:
            raise SetupError(f"{what} (target/joint/{kind}) are not supported.")
    targets = [port for port in model.outputs if port.kind == "target/joint/position"]
    if len(targets) != 1 or not targets[0].names:
        raise SetupError(f"it needs one output of kind target/joint/position with joint names, and has {len(targets)}.")
    own = targets[0].names
    flows = (bundle.pipeline.feedback_flow or {}).items()
    recurrent = {_port_name(into): _port_name(source) for source, inputs in flows for into in inputs}
    values: Values = {"joints": context.renamed(own)}
    if bundle.agile:
        robot = bundle.agile.articulations.robot
        values = servos(context, values["joints"], *robot.servo_values(context.renamed(robot.joint_names, own)))
    else:
        why = "LEAPP does not record the pose to start in. For example `default_pose: {'*': 0, '*knee*': 0.3}`."
        values["default_pose"] = Unknown(why)
    values |= {kind: _gains(outputs[kind], own, context) for kind in ("kp", "kd") if kind in outputs}
    terms = [_term(port, own, context) | {"input": port.name} for port in model.inputs if port.name not in recurrent]
    return values | {
        "control_hz": bundle.pipeline.configs.frequency
        or Unknown("the bundle omits it. For example `control_hz: 50`."),
        "pd": managers.IMPLICIT,
        "observation": {"terms": terms},
        "recurrent": recurrent,
        "initial_state": _initial_state(bundle.pipeline.initial_values, context),
        "action": {"output": targets[0].name, "scale": 1.0, "offset": 0.0},
        "weights": model.parameters.sha256sum,
    }


def _port_name(path: str) -> str:
    return path.rpartition("/")[2]


def _gains(port: _Port, driven: list[str], context: Context) -> dict[str, float]:
    gains = context.export.probe().get(port.name)
    if gains is None:
        raise SetupError(f"the network has no output {port.name!r}.")
    if not np.array_equal(*gains):
        raise SetupError(f"gains that change as the policy runs ({port.name}) are not supported.")
    return by_name(port.name, gains[0].tolist(), context.renamed(port.names or driven, driven))


def _term(port: _Port, driven: list[str], context: Context) -> Values:
    signal = port.isaaclab_connection or port.name
    of_base = "root" in signal or "base" in signal
    frame = {"_b": "body", "_w": "world"}.get(signal[-2:]) if of_base else None  # `kind` does not give it
    joints = context.renamed(port.names, driven)
    match port.kind:
        case "state/joint/position" if joints:
            return {"term": "joint_position", "joints": joints, "relative": False}
        case "state/joint/velocity" if joints:
            return {"term": "joint_velocity", "joints": joints}
        case "command/body/velocity":
            return {"term": "command", "size": int(np.prod(port.shape))}
        case "state/body/angular_velocity" if frame:
            return {"term": "angular_velocity", "frame": frame}
        case "state/body/linear_velocity" if frame:
            return {"term": "linear_velocity", "frame": frame, "at_com": "link" not in signal}
        case "state/body/rotation" if of_base and port.names:
            return {"term": "orientation", "order": "".join(name[-1:] for name in port.names)}
        case _ if signal.endswith("projected_gravity_b"):
            return {"term": "gravity"}
    return managers.unknown_term(port.name, f"the harness cannot tell what {signal} ({port.kind}) measures")


def _initial_state(file: str | None, context: Context) -> Values:
    if not file:
        return {}
    import safetensors.numpy  # every reader is loaded to look at each config

    content = read_bytes(context.path.parent / file, "file of initial values", MAX_STATE_BYTES)
    try:
        tensors = safetensors.numpy.load(content)
    except safetensors.SafetensorError as error:
        raise SetupError(f"{file} is not a whole safetensors file: {error}") from None
    return {_port_name(key): tensor.ravel().tolist() for key, tensor in sorted(tensors.items()) if tensor.any()}


def _policy_name(data: Any) -> object:
    try:
        return next(iter(data["models"].values()))["parameters"]["model_path"]
    except AttributeError, KeyError, StopIteration, TypeError:
        return None


READER = Reader(has("models", "pipeline"), read, _policy_name)
