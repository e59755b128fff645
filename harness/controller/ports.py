"""Connect a network's inputs and outputs: the observation, recurrent state and the result."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from harness.contract.sensors import Readings, Sensors
from harness.controller.images import image_inputs
from harness.controller.network import Network
from harness.controller.observation import Observer
from harness.errors import SetupError, unknown
from harness.frames import Array


class WiredNetwork:
    """A network as a function of the observation alone, which keeps each trial's recurrent state."""

    def __init__(
        self,
        network: Network,
        observer: Observer,
        source: str,
        trials: int,
        *,
        output: str | None = None,
        recurrent: Mapping[str, str] | None = None,
        initial_state: Mapping[str, Sequence[float]] | None = None,
        frame_input: str | None = None,
        sensors: Sensors | None = None,
    ) -> None:
        """`source` is the file that describes the observation. `frame_input` takes the clip's frame."""
        self._network, self._frame_input = network, frame_input
        self.feedback = _feedback(network, recurrent)
        self._images = image_inputs(network, sensors) if sensors else {}
        self._slices = _slices(network, observer, source, {*self.feedback, *self._images, frame_input})
        self.observed = list(self._slices)
        """The inputs that take the observation."""
        self.output = _output(network, output, list(self.feedback.values()))
        self._initial = _initial_state(network, self.feedback, initial_state or {})
        self._memory = {name: np.tile(values, (trials, 1)) for name, values in self._initial.items()}

    def reset(self, trials: Array) -> None:
        for name, values in self._initial.items():
            self._memory[name][trials] = values

    def keep(self, trials: Array) -> None:
        self._memory = {name: values[trials] for name, values in self._memory.items()}

    def __call__(self, observation: Array, steps: Array, readings: Readings | None = None) -> Array:
        feeds = {name: observation[:, columns] for name, columns in self._slices.items()} | self._memory
        if self._frame_input:
            feeds[self._frame_input] = steps[:, None]
        if readings:
            feeds |= {name: readings[sensor] for name, sensor in self._images.items()}
        outputs = self._network(feeds)
        self._memory = {name: outputs[source].copy() for name, source in self.feedback.items()}
        return outputs[self.output]


def _feedback(network: Network, stated: Mapping[str, str] | None) -> dict[str, str]:
    """Each recurrent input and its output. They pair by name, never by position."""
    if stated is None:
        stated = {
            name: source
            for name in network.inputs
            for source in (re.sub(r"(_in)?$", "_out", name, count=1), f"next_{name}")
            if source in network.outputs
        }
    for name, source in stated.items():
        for kind, port, ports in (("input", name, network.inputs), ("output", source, network.outputs)):
            if port not in ports:
                raise SetupError(f"recurrent: {unknown(kind, port, ports)}")
        if network.inputs[name].width != network.outputs[source].width:
            raise SetupError(f"recurrent: {source} does not have the size of {name}.")
    return dict(stated)


def _slices(network: Network, observer: Observer, source: str, taken: set[str | None]) -> dict[str, slice]:
    """Each input's part of the observation, checked against its width."""
    free = [name for name in network.inputs if name not in taken]
    for name in observer.input_widths:
        if name is not None and name not in free:
            raise SetupError(f"{source}: {unknown('input', name, free)}")
    unnamed = [name for name in free if name not in observer.input_widths]
    if len(unnamed) != (None in observer.input_widths):
        raise SetupError(
            f"cannot tell what goes to the inputs {', '.join(unnamed or free)}. Pair each state input with its output "
            f"({', '.join(network.outputs)}) as `recurrent: {{INPUT: OUTPUT}}`, and send terms to any other "
            "with `input: NAME`. A voxel grid or an image is described under `sensors`."
        )
    slices, start = {}, 0
    for stated, built in observer.input_widths.items():
        name = stated or unnamed[0]
        if (takes := network.inputs[name].width) != built:
            raise SetupError(
                f"the network takes {takes} values{f' at {name}' * (len(free) > 1)}, but the observation in "
                f"{source} has {built}: {observer.describe(stated)}."
            )
        slices[name], start = slice(start, start + built), start + built
    return slices


def _output(network: Network, stated: str | None, fed_back: Sequence[str]) -> str:
    if stated is not None:
        if stated not in network.outputs:
            raise SetupError(f"action.output: {unknown('output', stated, network.outputs)}")
        return stated
    free = [name for name in network.outputs if name not in fed_back]
    named = [name for name in free if name.lower() in ("action", "actions")]
    likely = named or [name for name in free if "action" in name.lower()] or free
    if len(likely) != 1:
        raise SetupError(
            f"cannot tell the action among the outputs {', '.join(network.outputs)}. "
            "Name it with `action: {output: NAME}`."
        )
    return likely[0]


def _initial_state(
    network: Network, feedback: Mapping[str, str], stated: Mapping[str, Sequence[float]]
) -> dict[str, Array]:
    initial = {name: network.initial_state.get(name, np.zeros(network.inputs[name].width)) for name in feedback}
    for name, values in stated.items():
        if name not in initial:
            raise SetupError(f"initial_state: {unknown('state input', name, initial)}")
        if len(values) != len(initial[name]):
            raise SetupError(f"initial_state: {name} takes {len(initial[name])} values, not {len(values)}.")
        initial[name] = np.array(values)
    return initial
