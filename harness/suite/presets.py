"""Values that several scenario files share."""

from harness.results import Limit
from harness.scenario import Push, Uniform
from harness.scenario.variations import Value

SUCCESS = Limit(
    "success",
    fail=0.8,
    shown_in_release=0.95,
    why="A pull request needs eight in ten, as in 'Learning to Walk'; a release must show 95%.",
)

GALLANT_RANGES = {
    "base_mass_scale": Uniform(0.8, 1.2),
    "friction": Uniform(0.5, 2.0),
    "restitution": Uniform(0.05, 0.4),
    "kp_scale": Uniform(0.8, 1.2),
    "kd_scale": Uniform(0.8, 1.2),
    "com_x": Uniform(-0.05, 0.05),
    "com_y": Uniform(-0.05, 0.05),
    "com_z": Uniform(-0.05, 0.05),
    "joint_noise": 0.1,
}
"""The domain randomisation of the Gallant paper's supplement, as `Scenario(task, **GALLANT_RANGES)`."""


def pushes_from_each_side(speed: float) -> dict[str, Push[Value]]:
    """Each lands between 2 and 3 s. That is more than a stride, so over the trials they meet every phase."""
    sides = {"from behind": (1, 0), "from the front": (-1, 0), "from the right": (0, 1), "from the left": (0, -1)}
    return {side: Push(Uniform(2, 3), (x * speed, y * speed)) for side, (x, y) in sides.items()}
