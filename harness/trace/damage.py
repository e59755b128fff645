"""Whether the arrays of a trace that was read from a file fit each other."""

from collections.abc import Iterator

from harness.trace.trace import Trace

SHORTEST_DT, LONGEST_DT = 1e-7, 1e5
_BY_JOINT = "joint_pos joint_vel target torque torque_rms torque_peak saturation joint_speed_peak reference_joint_pos"
_ROW_SHAPES: dict[str, tuple[int | str, ...]] = {
    **dict.fromkeys(("base_height", "power_peak", "anchor_error", "gap"), ()),
    **dict.fromkeys(("state_age", "observation_time", "inference_time", "send_time", "loop_time"), ()),
    **dict.fromkeys(("base_pos_w", "base_lin_vel_b", "base_ang_vel_b", "command"), (3,)),
    **dict.fromkeys((*_BY_JOINT.split(), "kp", "kd", "target_vel", "feedforward"), ("joints",)),
    **dict.fromkeys(("foot_force_w", "foot_pos_w", "foot_vel_w"), ("feet", 3)),
    **dict.fromkeys(("action", "observation", "body_error"), ("any",)),
    "base_quat_w": (4,),
    "contact_force_peak": ("links",),
    "foot_contact": ("any", "feet"),
    "foot_height": ("feet",),
}
_FLAGS = ("gap", "foot_contact")


def find_damage(trace: Trace) -> Iterator[str]:
    info, rows = trace.info, trace.channels["joint_pos"].shape[:1] if "joint_pos" in trace.channels else ()
    if rows in ((), (0,)):
        yield "it has no joint positions"
    if not SHORTEST_DT <= info.dt <= LONGEST_DT:
        yield f"its rows are {info.dt:g} s apart"
    if info.trial and min(info.trial.index, info.trial.seed) < 0:
        yield "its trial's index or seed is negative"
    counts: dict[int | str, int] = {"joints": len(info.joints), "feet": len(info.feet), "links": len(info.links)}
    for name, values in trace.channels.items():
        shape = (*rows, *(counts.get(size, size) for size in _ROW_SHAPES.get(name, values.shape[1:])))
        if values.ndim != len(shape) or any(
            size not in (found, "any") for found, size in zip(values.shape, shape, strict=True)
        ):
            yield f"{name} has the shape {values.shape}, not {shape}"
        if values.dtype.kind not in ("b" if name in _FLAGS else "biuf"):
            yield f"{name} holds {values.dtype}"
    for sensor, held in trace.readings.items():
        width = -(-held.width // 8) if held.values.dtype == "uint8" else held.width
        are_numbers = held.rows.dtype.kind == "i" and held.values.dtype.kind in "uf"
        if not are_numbers or held.values.shape != (*held.rows.shape, width) or not held.rows.size:
            yield f"the readings of {sensor} do not fit their rows"
