"""The values that the public training stacks use. A wrong value is most often meant to be one of these."""

Scale = float | tuple[float, float, float]

STACKS: dict[str, dict[str, Scale]] = {
    "Isaac Lab, mjlab and MuJoCo Playground": {},
    "legged_gym": {
        "angular_velocity": 0.25,
        "linear_velocity": 2,
        "joint_velocity": 0.05,
        "command": (2, 2, 0.25),
        "height_scan": 5,
    },
    "humanoid-gym": {"linear_velocity": 2, "joint_velocity": 0.05, "command": (2, 2, 1), "height_scan": 5},
    "robot_lab": {"angular_velocity": 0.25, "linear_velocity": 2, "joint_velocity": 0.05},
    "unitree_rl_lab": {"angular_velocity": 0.2, "joint_velocity": 0.05},
}
"""The scales of each stack's observation terms, where they are not 1."""
ACTION_SCALES = (0.25, 0.5, 1.0)
TORQUE_SHARE = 0.25
"""mjlab and BeyondMimic scale each joint so that an action of 1 asks for this share of its torque limit."""
CONTROL_RATES = (50.0, 100.0)


def usual_scales(term: str) -> list[Scale]:
    return list(dict.fromkeys(scales.get(term, 1) for scales in STACKS.values()))
