"""unitree_rl_gym's deploy configs, for MuJoCo and for the robot. The layout is in upstream's scripts."""

from pydantic import PositiveFloat

from harness.contract.partial import Assumed, Unknown, Values
from harness.contract.readers.base import Context, Count, Reader, Upstream, by_name, has, pick, servos
from harness.contract.readers.unitree_motors import motor_table, no_table
from harness.errors import SetupError
from harness.files import validate

GAIT_PERIOD = 0.8


class _Common(Upstream):
    kps: list[float]
    kds: list[float]
    default_angles: list[float]
    ang_vel_scale: float
    dof_pos_scale: float
    dof_vel_scale: float
    action_scale: float | list[float]
    cmd_scale: tuple[float, float, float]
    num_actions: Count
    num_obs: int


class _Simulation(_Common):
    simulation_dt: PositiveFloat
    control_decimation: Count


class _Robot(_Common):
    control_dt: PositiveFloat
    leg_joint2motor_idx: list[int]
    arm_waist_joint2motor_idx: tuple[int, ...] = ()
    arm_waist_kps: tuple[float, ...] = ()
    arm_waist_kds: tuple[float, ...] = ()
    arm_waist_target: tuple[float, ...] = ()
    max_cmd: tuple[float, float, float]


def read(data: Values, context: Context) -> Values:
    if "leg_joint2motor_idx" in data:
        return _for_robot(validate(_Robot, data), context)
    return _for_simulation(validate(_Simulation, data), context)


def _for_simulation(config: _Simulation, context: Context) -> Values:
    joints = context.stated_joints or [joint.name for joint in context.robot().joints if joint.actuated]
    if len(joints) != config.num_actions and not context.stated_joints:
        why = f"the file drives {config.num_actions} joints in the model's order, but this model has {len(joints)}."
        return {"joints": Unknown(f"{why} Check --robot, or list them as `joints: [NAME, ...]`.")}
    dt = config.simulation_dt * config.control_decimation
    return _common(config, context, list(joints), dt) | {
        "joints": Assumed(list(joints), "unitree_rl_gym drives the model's joints in their order"),
        "physics_dt": config.simulation_dt,
    }


def _for_robot(config: _Robot, context: Context) -> Values:
    table = motor_table(context, config.leg_joint2motor_idx)
    joints = [table[motor] for motor in config.leg_joint2motor_idx] if table else context.stated_joints
    if not joints:
        return {"joints": no_table(config.num_actions)}
    values = _common(config, context, list(joints), config.control_dt)
    if table:
        arms = pick("arm_waist_joint2motor_idx", table, config.arm_waist_joint2motor_idx)
        lists = (
            by_name(key, getattr(config, key), arms) for key in ("arm_waist_target", "arm_waist_kps", "arm_waist_kds")
        )
        values["held_joints"] = servos(context, [], *lists)["held_joints"]
    return values | {"commands": dict(zip(("vx", "vy", "yaw_rate"), config.max_cmd, strict=True))}


def _common(config: _Common, context: Context, joints: list[str], dt: float) -> Values:
    terms: object = Assumed(
        [
            {"term": "angular_velocity", "scale": config.ang_vel_scale},
            "gravity",
            {"term": "command", "scale": config.cmd_scale},
            {"term": "joint_position", "scale": config.dof_pos_scale},
            {"term": "joint_velocity", "scale": config.dof_vel_scale},
            "last_action",
            {"term": "clock", "period": GAIT_PERIOD, "phases": [round(dt / GAIT_PERIOD, 12)]},  # it counts from 1
        ],
        f"the layout and clock of unitree_rl_gym's scripts, with the scales in {context.path}",
    )
    if len(joints) != config.num_actions:
        raise SetupError(f"`num_actions` is {config.num_actions}, but there are {len(joints)} joints.")
    if config.num_obs != (width := 11 + 3 * config.num_actions):
        terms = Unknown(
            f"`num_obs` is {config.num_obs}, but unitree_rl_gym's script builds {width} values for "
            f"{config.num_actions} joints. List your script's terms as `observation: {{terms: [...]}}`."
        )
    lists = (by_name(key, getattr(config, key), joints) for key in ("default_angles", "kps", "kds"))
    return servos(context, joints, *lists) | {
        "control_hz": round(1 / dt, 9),
        "observation": {"terms": terms},
        "action": {"scale": by_name("action_scale", config.action_scale, joints)},
    }


READER = Reader(has("kps", "default_angles", "num_actions"), read, lambda data: data.get("policy_path"))
