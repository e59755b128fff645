"""Collision filters, for engines in which two shapes collide if their masks share a bit."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from harness.robot import Robot, Shape


@dataclass(frozen=True)
class Masks:
    ground: int
    shapes: dict[Shape, int]
    """Shapes that collide with nothing are absent."""
    self_collides: bool
    """If false, self-collision must be switched off as a whole."""
    lost: tuple[tuple[str, str], ...]
    """Pairs of links that should collide, but will pass through each other."""

    def gaps(self) -> list[str]:
        pairs = ", ".join(f"{a} and {b}" for a, b in self.lost[:3]) + (", ..." if len(self.lost) > 3 else "")
        return [f"Collisions between {len(self.lost)} pairs of links: {pairs}."] if self.lost else []


@lru_cache(maxsize=16)
def collision_masks(robot: Robot, bits: int) -> Masks:
    """Give each bit to a group of shapes that may all collide, the ground's groups first.

    Such engines never collide a link with itself or its parent, so those pairs may share a bit too. When the
    bits run out, collisions are lost and none is added: an added one could jam the robot.
    """
    owners = {shape: index for index, link in enumerate(robot.links) for shape in link.shapes}
    shapes = [shape for shape in owners if shape.friction is not None or shape.touches_links]
    ground, grounded = len(shapes), {index for index, shape in enumerate(shapes) if shape.friction is not None}
    wanted, harmless = {(index, ground) for index in grounded}, set()
    for (i, a), (j, b) in combinations(enumerate(shapes), 2):
        if owners[a] in (owners[b], robot.links[owners[b]].parent):
            harmless.add((i, j))
        elif a.touches_links and b.touches_links and (owners[a], owners[b]) in robot.colliding_links:
            wanted.add((i, j))
    groups = _cover(wanted, wanted | harmless, ground + 1, bits)
    covered = {pair for group in groups for pair in combinations(sorted(group), 2)}
    self_collides = bool(robot.colliding_links) and all((index, ground) in covered for index in grounded)
    if not self_collides:
        groups, covered = [grounded | {ground}], set()
    masks = [sum(1 << bit for bit, group in enumerate(groups) if index in group) for index in range(ground + 1)]
    kept = {(owners[shapes[i]], owners[shapes[j]]) for i, j in covered & wanted if j != ground}
    lost = [(robot.links[a].name, robot.links[b].name) for a, b in sorted(robot.colliding_links - kept)]
    used = {shape: mask for shape, mask in zip(shapes, masks[:ground], strict=True) if mask}
    return Masks(masks[ground], used, self_collides, tuple(lost))


def _cover(wanted: set[tuple[int, int]], allowed: set[tuple[int, int]], count: int, most: int) -> list[set[int]]:
    """Greedily, up to `most` cliques of allowed pairs that hold the wanted ones, those of the last node first."""

    def neighbours(pairs: set[tuple[int, int]]) -> list[set[int]]:
        return [{a + b - node for a, b in pairs if node in (a, b)} for node in range(count)]

    friends, waiting = neighbours(allowed), neighbours(wanted)
    groups: list[set[int]] = []
    while any(waiting) and len(groups) < most:
        first = max(node for node in range(count) if waiting[node])
        group, candidates = {first}, friends[first]
        while candidates:
            best = max(
                sorted(candidates), key=lambda node: (len(waiting[node] & group), len(waiting[node] & candidates))
            )
            group, candidates = group | {best}, candidates & friends[best]
        for node in group:
            waiting[node] -= group
        groups.append(group)
    return groups
