"""What a term from the IMU would read under each common mistake of frame."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from harness import frames
from harness.contract import Term
from harness.controller import Inputs
from harness.controller.observation import bind_options
from harness.frames import Array
from harness.robot import State

FROM_IMU = ("angular_velocity", "linear_velocity", "gravity", "euler_angles", "orientation")


def other_frames(term: Term, sample: Inputs, states: State) -> Iterator[tuple[str, Array]]:
    """Each alternative in words, with the term's values in these (rows, ...) states."""
    if term.term not in FROM_IMU:
        return

    def value(state: State = states, **options: object) -> Array:
        return np.multiply(bind_options(term.model_copy(update=options))(replace(sample, state=state)), term.scale)

    if term.term.endswith("velocity"):
        yield "it in the world frame, not the body's", value(frame="world")
        yield "it in the body's frame, not the world's", value(frame="body")
    if term.term != "orientation":
        yield "it rotated into the base's frame twice", frames.rotate_inverse(states.base_quat_w, value())
    if term.term == "linear_velocity":
        yield from ((f"it with `at_com: {str(at).lower()}`", value(at_com=at)) for at in (True, False))
    for shift, mistake in ((1, "wxyz read as xyzw"), (-1, "xyzw read as wxyz")):
        misread = State(states.qpos.copy(), states.qvel)
        misread.base_quat_w[:] = np.roll(states.base_quat_w, shift, axis=1)
        yield f"it from a quaternion in another order, {mistake}", value(misread)
    for body in sorted(sample.robot.frames, key=lambda name: (name != "base", "imu" not in name)):
        yield f"it for `body: {body}`", value(body=body)
