"""The `params/env.yaml` that Isaac Lab saves with a training run. It does not record the order of the joints."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import PositiveFloat

from harness.contract.partial import Unknown, Values
from harness.contract.readers import instinct_camera, managers
from harness.contract.readers.base import Context, Count, Reader, Upstream
from harness.contract.readers.isaac_actuators import Actuator, expand, matching, motors
from harness.errors import SetupError
from harness.files import validate

PRINT_ORDER = "Print `env.unwrapped.scene['robot'].joint_names` in Isaac Lab"


class _Selection(Upstream):
    joint_names: list[str] | str | None = None
    preserve_order: bool = False

    def of(self, names: Sequence[str]) -> tuple[list[str], bool]:
        """The joints that it selects, and whether the file also fixes their order."""
        patterns = [self.joint_names] if isinstance(self.joint_names, str) else self.joint_names or [".*"]
        each = [matching([pattern], names) for pattern in patterns]
        chosen = list(dict.fromkeys(name for fits in each for name in fits))
        return chosen, self.preserve_order and all(len(fits) == 1 for fits in each)


class _Action(_Selection):
    class_type: str
    scale: float | dict[str, float] = 1.0
    offset: float | dict[str, float] = 0.0
    use_default_offset: bool = False
    clip: dict[str, tuple[float, float]] | None = None


class _Term(Upstream):
    func: str
    params: dict[str, Any] | None = None
    modifiers: list[Any] | None = None
    scale: float | list[float] | None = None
    clip: tuple[float, float] | None = None
    history_length: int | None = None

    @property
    def function(self) -> str:
        return self.func.rpartition(":")[2]

    @property
    def is_plain_image(self) -> bool:
        """Whether it is InstinctLab's stack of images, which the manager leaves as it is."""
        changes = self.modifiers, self.scale, self.clip, self.history_length
        return self.function == instinct_camera.FUNCTION and not any(changes)


class _Start(Upstream):
    joint_pos: dict[str, float]
    rot: tuple[float, ...] | None = None


class _Robot(Upstream):
    init_state: _Start
    actuators: dict[str, Actuator]


class _Grid(Upstream):
    size: tuple[float, float]
    resolution: float
    ordering: Literal["xy", "yx"] = "xy"


class _Offset(Upstream):
    pos: tuple[float, float, float]


class _Scanner(Upstream):
    prim_path: str
    offset: _Offset
    pattern_cfg: _Grid


class _Command(Upstream):
    class_type: str = ""
    ranges: Any = None
    limit_ranges: Any = None
    """Where unitree_rl_lab's curriculum ends."""


class _Simulation(Upstream):
    dt: PositiveFloat


class _Groups(Upstream):
    policy: dict[str, Any]


class _Env(Upstream):
    decimation: Count | None = None
    sim: _Simulation | None = None
    """A file that was cut down for deployment lacks these two."""
    scene: dict[str, Any]
    observations: _Groups
    actions: dict[str, _Action | None]
    commands: dict[str, _Command | None] | None = None

    @property
    def control_hz(self) -> float | None:
        return round(1 / (self.sim.dt * self.decimation), 9) if self.sim and self.decimation else None


def read(data: Values, context: Context) -> Values:
    config = validate(_Env, data)
    robot, names = validate(_Robot, config.scene.get("robot"), "scene.robot"), context.robot().joint_names
    start: dict[str, float] = expand(robot.init_state.joint_pos, names)
    pose = dict.fromkeys(names, 0.0) | start
    actions = [action for action in config.actions.values() if action]
    rule: dict[str, Values] = {"scale": {}, "offset": {}, "target_clip": {}}
    for action in actions:
        managers.require_position_action(action.class_type.rpartition(":")[2])
        chosen, _ = action.of(names)
        rule["scale"] |= dict.fromkeys(chosen, 1.0) | expand(action.scale, chosen)
        offset: dict[str, float] = expand(action.offset, chosen)
        if action.use_default_offset:
            offset = {name: pose[name] for name in chosen}
        rule["offset"] |= dict.fromkeys(chosen, 0.0) | offset
        clip: dict[str, tuple[float, float]] = expand(action.clip, chosen)
        rule["target_clip"] |= managers.finite_ranges(clip)
    ordered = all(action.of(names)[1] for action in actions)
    driven = list(rule["scale"] if ordered else context.stated_joints or rule["scale"])
    if not driven or set(driven) != set(rule["scale"]):
        raise SetupError(f"its actions select {len(rule['scale'])} of the robot's joints, not these {len(driven)}.")
    in_simulator_order = driven if len(actions) == 1 and not actions[0].preserve_order else []
    group = config.observations.policy
    entries = {name: validate(_Term, entry, name) for name, entry in group.items() if isinstance(entry, dict)}
    image = next((entry for entry in entries.values() if entry.is_plain_image), None)
    terms = [_term(entry, config, names, in_simulator_order) for entry in entries.values() if entry is not image]
    camera: Values = {}
    if image:
        w_first = robot.init_state.rot == (1, 0, 0, 0)
        camera = instinct_camera.read(image.params or {}, config.scene, config.control_hz, w_first, context)
        terms.append({"term": "encoder_output", "history": 1})  # the deploy program puts it after all the rest
    why = f"env.yaml does not record their order, which depends on the simulator. {PRINT_ORDER}"
    return motors(robot.actuators, driven, pose, context) | {
        "joints": driven if ordered else Unknown(f"{why}, and list the driven ones as `joints: [NAME, ...]`."),
        "control_hz": config.control_hz
        or Unknown("env.yaml lacks `sim` or `decimation`. For example `control_hz: 50`."),
        "physics_dt": config.sim.dt if config.sim else None,
        "observation": managers.observation(terms, driven),
        "action": {key: value or None for key, value in rule.items()},
        "commands": _ranges(config),
        **camera,
    }


def _term(entry: _Term, config: _Env, names: Sequence[str], in_simulator_order: Sequence[str]) -> Values:
    function, parameters = entry.function, entry.params or {}
    command = (config.commands or {}).get(str(parameters.get("command_name")))
    if function == "generated_commands" and command and command.class_type.endswith("MotionCommand"):
        function = "motion_command"
    term = managers.function_term(function, parameters)
    if entry.modifiers:
        term = managers.unknown_term(function, "it has modifiers, which the harness cannot run")
    elif function == "height_scan":
        term = _height_scan(config, parameters)
    elif term["term"] in ("joint_position", "joint_velocity"):
        chosen, ordered = validate(_Selection, parameters.get("asset_cfg") or {}, "asset_cfg").of(names)
        if ordered:
            term["joints"] = chosen
        elif set(chosen) <= set(in_simulator_order):
            term["joints"] = [name for name in in_simulator_order if name in chosen]
        else:
            why = f"its {len(chosen)} joints are in the simulator's order, which env.yaml omits. {PRINT_ORDER}"
            term["joints"] = managers.unknown_option(term["term"], "joints", "[NAME, ...]", why)
    for_group = config.observations.policy.get("history_length")
    return managers.processed(
        term, entry.scale, entry.clip, for_group if isinstance(for_group, int) else entry.history_length
    )


def _height_scan(config: _Env, parameters: Values) -> Values:
    sensor = parameters.get("sensor_cfg")
    name = str(sensor.get("name")) if isinstance(sensor, dict) else "height_scanner"
    scanner = validate(_Scanner, config.scene.get(name), f"scene.{name}")
    return {
        "term": "height_scan",
        "size": scanner.pattern_cfg.size,
        "resolution": scanner.pattern_cfg.resolution,
        "order": "x_first" if scanner.pattern_cfg.ordering == "xy" else "y_first",
        "offset": parameters.get("offset", 0.5),
        "body": scanner.prim_path.rpartition("/")[2],
        "centre": scanner.offset.pos[:2],
    }


def _ranges(config: _Env) -> Values:
    for name, command in (config.commands or {}).items():
        if command and isinstance(command.ranges, dict) and "lin_vel_x" in command.ranges:
            return validate(managers.Ranges, command.limit_ranges or command.ranges, name).commands()
    return {}


def _recognises(data: Values) -> bool:
    has_robot = isinstance(data.get("scene"), dict) and "robot" in data["scene"]
    return has_robot and ("decimation" in data or {"observations", "actions"} <= data.keys())


READER = Reader(_recognises, read)
