"""The 40 bytes of Unitree's remote."""

from struct import Struct

from harness.hardware.signals import Remote

BUTTONS = ("R1", "L1", "start", "select", "R2", "L2", "F1", "F2", "A", "B", "X", "Y", "up", "right", "down", "left")
STOPS = (frozenset({"select"}), frozenset({"L2", "B"}))
"""What stops the robot in unitree_rl_gym and in unitree_rl_lab. Either stops it here."""
HEADER = b"\x55\x51"
_LAYOUT = Struct("<2sH5f16x")  # header, buttons, lx, rx, ry, L2, ly

Scale = tuple[float, float, float]


def decode_remote(data: bytes, full_stick: Scale) -> Remote | None:
    """None if the remote is off or out of range."""
    if not any(data):
        return None
    _, bits, lx, rx, _, _, ly = _LAYOUT.unpack(data)
    buttons = frozenset(name for bit, name in enumerate(BUTTONS) if bits >> bit & 1)
    velocity = ly * full_stick[0], -lx * full_stick[1], -rx * full_stick[2]
    return Remote(velocity, buttons, stop=any(stop <= buttons for stop in STOPS))


def encode_remote(remote: Remote | None, full_stick: Scale) -> bytes:
    if remote is None:
        return bytes(_LAYOUT.size)
    vx, vy, yaw_rate = (min(max(value / end, -1), 1) for value, end in zip(remote.velocity, full_stick, strict=True))
    bits = sum(1 << BUTTONS.index(name) for name in remote.buttons.union(*STOPS if remote.stop else ()))
    return _LAYOUT.pack(HEADER, bits, -vy, -yaw_rate, 0, 0, vx)
