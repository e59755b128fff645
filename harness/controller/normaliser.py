"""The normaliser that an exporter put in front of a network."""

import numpy as np

from harness.controller.graphs import parse_model
from harness.controller.network import Network, open_session
from harness.controller.torchscript import TorchNetwork
from harness.frames import Array

AFFINE = {"Sub", "Add", "Mul", "Div", "Identity", "Cast"}


def find_normaliser(network: Network, port: str) -> tuple[Array, Array] | None:
    """The mean and gain in `(x - mean) * gain` at an input, if the network begins with that."""
    if isinstance(network, TorchNetwork):
        return network.normaliser()
    model = parse_model(network.graph)
    varying, tip, operators = set(network.inputs), port, set()
    for node in model.graph.node:
        fed_by = [name for name in node.input if name in varying]
        if fed_by:
            varying.update(node.output)
        if fed_by == [tip] and node.op_type in AFFINE:
            tip = node.output[0]
            operators.add(node.op_type)
    if "Div" not in operators and not {"Sub", "Mul"} <= operators:
        return None
    model.graph.output.add(name=tip)
    session = open_session(model.SerializeToString())
    feeds = [{name: np.full(p.shape, value, p.dtype) for name, p in network.inputs.items()} for value in (0, 1)]
    at_zero, at_one = (session.run([tip], feed)[0].ravel().astype(float) for feed in feeds)
    if len(at_zero) != network.inputs[port].width:
        return None
    with np.errstate(all="ignore"):
        gain = at_one - at_zero
        return np.where(at_zero == 0, 0, -at_zero / np.where(gain == 0, 1, gain)), gain
