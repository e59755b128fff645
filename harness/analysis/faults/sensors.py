"""Changes to how a policy's sensors of its surroundings are laid out."""

from collections.abc import Iterator

from harness.analysis.faults.change import RARE, Change
from harness.contract import Contract

SHIFT = 0.2
"""In m: about the distance from a pelvis to a torso, either of which a grid may be centred on."""
SWAP = str.maketrans("xy", "yx")


def layout(contract: Contract) -> Iterator[Change]:
    def change(kind: str, sensor: str, words: str, **keys: object) -> Change:
        return Change(kind, words, {"sensors": {sensor: keys}}, typical=True)

    sensors = contract.sensors
    if goal := sensors.goal:
        other = "world" if goal.frame == "heading" else "heading"
        yield change("frame", "goal", f"the goal has `frame: {other}`, not {goal.frame}", frame=other)
    for name, image in (("grid", sensors.grid), ("height_map", sensors.height_map)):
        if image:
            axes = image.axes.translate(SWAP)
            yield change(name.replace("_", " "), name, f"its axes are {axes}, not {image.axes}", axes=axes)
    if grid := sensors.grid:
        for moved in "xyz":
            for by in (SHIFT, -SHIFT):
                corner = [round(at + by * (axis == moved), 9) for axis, at in zip("xyz", grid.corner, strict=True)]
                words = f"its corner is {by:+g} m along {moved}, at {corner}"
                keys, typical = {"sensors": {"grid": {"corner": corner}}}, by > 0 and moved != "x"
                yield Change("grid", words, keys, typical=typical, rarity=2 * RARE)  # it can flatter a clumsy policy
