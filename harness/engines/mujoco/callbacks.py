"""MuJoCo's process-wide callbacks, set aside while a batch steps."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mujoco

_LIBRARY = next(
    path for path in Path(mujoco.__file__).parent.iterdir() if path.name.startswith(("libmujoco", "mujoco.dll"))
)
_CLOCK = ctypes.c_void_p.in_dll(ctypes.CDLL(str(_LIBRARY)), "mjcb_time")
"""The bindings give MuJoCo's profiler a clock, and their setter cannot take it away."""


@contextmanager
def without_callbacks() -> Iterator[None]:
    """Warnings show as divergence; unhandled, they would go to a file in the working folder.

    The profiler reads its clock some thirty times in a step, which for a quadruped is a seventh of the step.
    """
    handler, clock = mujoco.get_mju_user_warning(), _CLOCK.value
    mujoco.set_mju_user_warning(str)
    _CLOCK.value = None
    try:
        yield
    finally:
        _CLOCK.value = clock
        mujoco.set_mju_user_warning(handler)
