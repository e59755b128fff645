"""Resolve a policy's contract from every source that describes it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, reduce
from pathlib import Path

from harness.contract.agreement import disagreements
from harness.contract.binding import bind, per_joint
from harness.contract.discovery import Config, contract_path, find_configs, neighbours
from harness.contract.native import PRESETS, Chain, read_chain
from harness.contract.partial import BLANK, REQUIRED, Assumed, Partial, Unknown
from harness.contract.readers import Context, Export
from harness.contract.schema import Contract
from harness.errors import SetupError
from harness.files import is_there, naming, validate
from harness.robot import Robot, RobotSpec, load_robot

SUPPLEMENTS = {"control_hz", "torque_limit", "torque_speed.knee", "torque_speed.no_load", "trained_armature"}
SUPPLEMENTS |= {"commands.vx", "commands.vy", "commands.yaw_rate", "normalised", "motion"}
"""What a second config may add to the first."""
LEFT_OUT = "A config beside the policy was left out. {}"


class IncompleteContract(SetupError):  # noqa: N818
    """The sources leave some values unknown. `partial` holds the rest."""

    def __init__(self, message: str, partial: Partial | None = None) -> None:
        super().__init__(message)
        self.partial = partial or Partial()


def load_contract(policy: Path, contract: Path | str | None = None) -> Contract:
    """The contract in the given file, or else the one beside the policy, without opening the network."""
    return _resolve(Export(policy), contract, None)[0]


def resolve(export: Export, contract: Path | str | None, robot: RobotSpec | None) -> tuple[Contract, Robot]:
    """The contract and the robot that it binds to. `contract` and `robot` are the user's options."""
    resolved, load = _resolve(export, contract, robot)
    body = load()
    bind(resolved, body)
    if resolved.trained_armature and resolved.robot.armature is None and not body.joint_values("armature").any():
        source = resolved.source("trained_armature")
        armature = dict(zip(resolved.joints, per_joint(resolved.trained_armature, resolved.joints), strict=True))
        warning = (
            f"The robot's file has no armature, but training had some, so the run takes it from {source}. "
            "Add it to the robot's file, or state it as `robot: {armature: ...}`."
        )
        if any(armature.values()):
            spec = resolved.robot.model_copy(update={"armature": armature})
            sources, warnings = resolved.sources | {"robot.armature": source}, (*resolved.warnings, warning)
            return resolved.model_copy(update={"robot": spec, "sources": sources, "warnings": warnings}), load_robot(
                spec
            )
    return resolved, body


def _resolve(export: Export, name: Path | str | None, robot: RobotSpec | None) -> tuple[Contract, Callable[[], Robot]]:
    policy, chain = export.path, Chain()
    if name or is_there(contract_path(policy)):
        chain = read_chain(name or contract_path(policy), policy, trusted=bool(name))
    options = Partial.of({"robot": robot.model_dump(exclude_none=True)} if robot else {}, "--robot")
    layers = [*chain.layers, options]
    spec = {key: value for layer in layers for key, value in layer.values.items() if key.startswith("robot.")}
    load = cache(lambda: load_robot(validate(RobotSpec, Partial(spec).nested().get("robot", {}), "robot")))
    layers = _with_robot_order(layers, load)
    stated = {key: value for layer in layers for key, value in layer.values.items() if value != BLANK}
    formats, skipped = find_configs(export)
    root = chain.root
    if root is None and not chain.has_preset and not REQUIRED.keys() <= stated.keys():
        root = _only_one(next((found for found in formats if not found[0].reader.supplement), []))
    context = Context(policy, export, load, _names(stated.get("joints")))
    base = _read(root, context) if root else Partial()
    others = []
    for config, *rivals in formats:
        if not rivals and (root is None or config.reader is not root.reader):
            joints = context.stated_joints or _names(base.values.get("joints"))
            try:
                others.append(_read(config, replace(context, stated_joints=joints, warnings=[])))
            except SetupError as error:
                skipped.append(str(error))
    for other in others:
        adds = SUPPLEMENTS if root else {"normalised"}
        base = base.under(other.only({key for key in adds if other.states(key) and not base.states(key)}))
    if isinstance(base.values.get("joints"), Unknown) and len(base.values) < len(REQUIRED):
        raise _incomplete(base.only({"joints"}), {"joints": base.values["joints"].why}, policy, name, skipped)
    merged = reduce(Partial.under, layers, base)
    if unknowns := merged.unknowns():
        raise _incomplete(merged, unknowns, policy, name, skipped)
    files = [*(layer.sources.values() for layer in chain.layers[::-1]), [str(root.path)] if root else []]
    contract = validate(Contract, merged.nested(), " and ".join(dict.fromkeys(f for each in files for f in each)))
    contract = contract.model_copy(update={"sources": merged.sources})
    warnings = [*context.warnings, *map(LEFT_OUT.format, skipped)]
    for other in [base, *others] if root else others:
        with naming(policy):
            warnings += disagreements(contract, other, set(stated))
    return contract.model_copy(update={"warnings": tuple(dict.fromkeys(warnings))}), load


def _read(config: Config, context: Context) -> Partial:
    with naming(config.path):
        return Partial.of(config.reader.read(config.data, replace(context, path=config.path)), str(config.path))


def _names(value: object) -> list[str] | None:
    return value if isinstance(value, list) and all(isinstance(name, str) for name in value) else None


def _with_robot_order(layers: list[Partial], load: Callable[[], Robot]) -> list[Partial]:
    """With `joints: robot_order` spelt out, if that is the last word on the joints."""
    last = next((layer for layer in reversed(layers) if layer.states("joints")), None)
    if last is None or last.values["joints"] != "robot_order":
        return layers
    names = [joint.name for joint in load().joints if joint.actuated]
    spelt = Partial.of({"joints": Assumed(names, f"the order of the robot's file, by {last.sources['joints']}")}, "")
    return [layer.under(spelt) if layer is last else layer for layer in layers]


def _only_one(configs: Sequence[Config]) -> Config | None:
    if len(configs) > 1:
        listing = ", ".join(str(config.path) for config in configs)
        raise SetupError(f"several configs could be this policy's: {listing}. Choose one with --contract FILE.")
    return configs[0] if configs else None


def _incomplete(
    partial: Partial, unknowns: dict[str, str], policy: Path, name: Path | str | None, skipped: Sequence[str]
) -> IncompleteContract:
    if all(key.startswith("robot.") for key in partial.values):
        lines = [
            f"{policy}: no contract. Write {contract_path(policy).name} beside it (`harness inspect --policy "
            f"{policy} --save` drafts one), or pass --contract with a file or a preset ({', '.join(PRESETS)})."
        ]
        if looked_at := [path.name for path in neighbours(policy)]:
            lines.append(f"None of these is a config of it in a format that can be read: {', '.join(looked_at):.300}.")
    else:
        is_native = name and str(name) not in PRESETS and read_chain(name, policy, trusted=True).layers
        fix = f"Add that to {name}." if is_native else f"Add that to {contract_path(policy)}; it needs no other keys."
        if name and not is_native:
            fix = f"Put it in a contract that starts with `extends: {name}`, and pass that as --contract."
        lines = [f"{policy}: the contract is incomplete.", *(f"  {key}: {why}" for key, why in unknowns.items()), fix]
    return IncompleteContract("\n".join([*lines, *map(LEFT_OUT.format, skipped)]), partial)
