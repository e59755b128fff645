"""Ablations of what a perceptive policy sees."""

from dataclasses import dataclass, fields

from harness.errors import SetupError
from harness.scenario.variations import check_range


@dataclass(frozen=True, kw_only=True)
class Sight:
    """Departures from the contract's sensors. Scenarios that differ only in this draw the same trials."""

    lidars: tuple[str, ...] | None = None
    """The only LiDARs that are switched on."""
    self_scan: bool = True
    """Whether rays stop at the robot's own body."""
    latency: float | None = None
    """In s, for every ray sensor, in place of the contract's."""
    noise: float = 1.0
    """A multiple of the contract's errors: mount pose, hit noise and missing voxels."""
    blind: bool = False
    """No ray returns. The goal is still known."""

    def __post_init__(self) -> None:
        if isinstance(self.lidars, str):
            raise SetupError(f"`lidars` is a list of names, such as [{self.lidars!r}].")
        object.__setattr__(self, "lidars", None if self.lidars is None else tuple(self.lidars))
        check_range("a sensor's latency", self.latency or 0, 0, 5)
        check_range("a sensor's noise", self.noise, 0, 50)

    def describe(self) -> str | None:
        words = {
            "lidars": f"{' and '.join(self.lidars or ['no'])} LiDAR only",
            "self_scan": "no self-scan",
            "latency": f"{1000 * self.latency:g} ms latency" if self.latency else "no latency",
            "noise": f"{self.noise:g}x noise" if self.noise else "no noise",
            "blind": "blind",
        }
        return ", ".join(words[f.name] for f in fields(self) if getattr(self, f.name) != f.default) or None


FULL_SIGHT = Sight()
