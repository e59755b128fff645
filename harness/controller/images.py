"""Check that a network's inputs fit the grid or image that the contract sends them."""

from collections.abc import Sequence
from itertools import permutations
from math import prod

from harness.contract import Observation
from harness.contract.sensors import Depth, Grid, HeightMap, Sensors
from harness.controller.network import Network, Port
from harness.errors import SetupError, unknown
from harness.files import naming


def image_inputs(network: Network, sensors: Sensors) -> dict[str, str]:
    """Each input that takes a reading whole, and its sensor."""
    inputs: dict[str, str] = {}
    for sensor, image in sensors.images.items():
        if image.input is None:
            continue
        with naming(f"sensors.{sensor}"):
            if image.input not in network.inputs:
                raise SetupError(unknown("input", image.input, network.inputs))
            if image.input in inputs:
                raise SetupError(f"the input {image.input} already takes the {inputs[image.input]}.")
            _check_shape(image, network.inputs[image.input])
            _check_type(image, network.inputs[image.input])
        inputs[image.input] = sensor
    return inputs


def check_stacks(network: Network, observation: Observation, sensors: Sensors) -> None:
    """Check the rows and columns of each image that fills an input as a term, with whatever history it has."""
    only_input = next(iter(network.inputs)) if len(network.inputs) == 1 else ""
    for term in observation.terms:
        image, name = sensors.images.get(term.term), term.input or only_input
        if image and name in network.inputs and sum(other.input == term.input for other in observation.terms) == 1:
            frames, takes = observation.length(term), network.inputs[name].shape
            gives = [frames, *image.shape]
            if len(_squeezed(takes)) > 1 and _squeezed(takes) not in (_squeezed(gives), (frames, prod(image.shape))):
                raise SetupError(
                    f"the input {name} takes {list(takes)}, but the term {term.term} gives {gives}: frames, rows and "
                    f"columns. Check its history, and {_size_keys(image)} under `sensors`."
                )


def _size_keys(image: Grid | HeightMap | Depth) -> str:
    return "`pixels` and `crop`" if isinstance(image, Depth) else "`cells`"


def _check_shape(image: Grid | HeightMap | Depth, port: Port) -> None:
    takes = _squeezed(port.shape)
    if takes in (_squeezed(image.shape), (prod(image.shape),)):
        return
    problem = f"the input {image.input} takes {list(port.shape)}, but the contract gives {list(image.shape)}"
    if not isinstance(image, Grid):
        raise SetupError(f"{problem}. Check {_size_keys(image)}.")
    fitting = [axes for axes in map("".join, permutations("xyz")) if _squeezed(image.shape_as(axes)) == takes]
    fix = f"The shape would fit `axes` of {' or '.join(fitting)}; use training's." if fitting else "Check `cells`."
    raise SetupError(f"{problem}, in the axis order {image.axes}. {fix}")


def _check_type(image: Grid | HeightMap | Depth, port: Port) -> None:
    if isinstance(image, Grid) and port.dtype != image.type:
        raise SetupError(f"the input {image.input} takes {port.dtype}, but the contract's `type` is {image.type}.")
    if not isinstance(image, Grid) and not port.dtype.startswith("float"):
        raise SetupError(f"the input {image.input} takes {port.dtype}, which cannot hold distances.")


def _squeezed(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(size for size in shape if size != 1)
