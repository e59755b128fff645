"""The ways to write a value in a contract."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Discriminator, NonNegativeFloat, Tag

from harness.files import by_shape


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    if not bounds[0] <= bounds[1]:
        raise ValueError(f"{list(bounds)} must be [lowest, highest].")
    return bounds


def _symmetric(value: object) -> object:
    return (-value, value) if isinstance(value, int | float) else value


def _exact(value: object) -> object:
    return value if isinstance(value, list | tuple) else (value, value)


type PerJoint[Number] = Annotated[
    Annotated[Number, Tag("<number>")]
    | Annotated[tuple[Number, ...], Tag("<list>")]
    | Annotated[dict[str, Number], Tag("<mapping>")],
    by_shape("a number, a list in the order of `joints`, or a mapping from joint names or patterns"),
]
PerElement = Annotated[
    Annotated[float, Tag("<number>")] | Annotated[tuple[float, ...], Tag("<list>")],
    by_shape("a number or a list of numbers"),
]
Range = Annotated[tuple[float, float], BeforeValidator(_symmetric), AfterValidator(_ordered)]
"""`[lowest, highest]`, or one number for plus and minus that much."""
RangePerJoint = Annotated[
    Annotated[Range, Tag("<range>")] | Annotated[dict[str, Range], Tag("<mapping>")],
    Discriminator(lambda value: "<mapping>" if isinstance(value, dict) else "<range>"),
]
Span = Annotated[tuple[NonNegativeFloat, NonNegativeFloat], BeforeValidator(_exact), AfterValidator(_ordered)]
"""`[lowest, highest]`, or one number for exactly that much."""
