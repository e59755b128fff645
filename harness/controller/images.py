"""Check that a network's inputs fit the grid or image that the contract sends them."""

from itertools import permutations
from math import prod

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


def _check_shape(image: Grid | HeightMap | Depth, port: Port) -> None:
    takes = _squeezed(port.shape)
    if takes in (_squeezed(image.shape), (prod(image.shape),)):
        return
    problem = f"the input {image.input} takes {list(port.shape)}, but the contract gives {list(image.shape)}"
    if not isinstance(image, Grid):
        raise SetupError(f"{problem}. Check `{'pixels' if isinstance(image, Depth) else 'cells'}`.")
    fitting = [axes for axes in map("".join, permutations("xyz")) if _squeezed(image.shape_as(axes)) == takes]
    fix = f"The shape would fit `axes` of {' or '.join(fitting)}; use training's." if fitting else "Check `cells`."
    raise SetupError(f"{problem}, in the axis order {image.axes}. {fix}")


def _check_type(image: Grid | HeightMap | Depth, port: Port) -> None:
    if isinstance(image, Grid) and port.dtype != image.type:
        raise SetupError(f"the input {image.input} takes {port.dtype}, but the contract's `type` is {image.type}.")
    if not isinstance(image, Grid) and not port.dtype.startswith("float"):
        raise SetupError(f"the input {image.input} takes {port.dtype}, which cannot hold distances.")


def _squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(size for size in shape if size != 1)
