"""Small ONNX graphs and contracts for tests."""

import numpy as np
import onnx
import yaml
from onnx import helper, numpy_helper

LEGS = [f"{leg}_{part}_joint" for leg in ("FL", "FR", "RL", "RR") for part in ("hip", "thigh", "calf")]
"""Go2's joints, in its model's order."""


def save_graph(path, inputs, outputs, nodes, constants=None, metadata=None, **options):
    """`inputs` maps names to shapes. A node is (operator, inputs, output) and, if it needs them, attributes."""
    graph = helper.make_graph(
        [helper.make_node(kind, reads, [writes], **dict(*more)) for kind, reads, writes, *more in nodes],
        "test",
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape) for name, shape in inputs.items()],
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(np.float32(value), name) for name, value in (constants or {}).items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, metadata or {})
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path, **options)
    return path


def save_linear(path, width, actions=12, **options):
    weights = np.random.default_rng(0).normal(scale=0.01, size=(width, actions))
    nodes = [("MatMul", ["obs", "weights"], "actions")]
    return save_graph(path, {"obs": [1, width]}, ["actions"], nodes, {"weights": weights}, **options)


def save_yaml(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(data, sort_keys=False))
    return path


def go2_contract(terms=("joint_position",), **keys):
    return {
        "control_hz": 50,
        "joints": LEGS,
        "default_pose": {"*": 0, "*thigh*": 0.8, "*calf*": -1.5},
        "kp": 40,
        "kd": 1,
        "observation": {"terms": list(terms)},
        "action": {"scale": 0.25},
    } | keys


def edit_graph(source, path, edit):
    model = onnx.load(source)
    edit(model)
    onnx.save(model, path)
    return path


def set_constant(model, name, value):
    (tensor,) = (tensor for tensor in model.graph.initializer if tensor.name == name)
    old = numpy_helper.to_array(tensor)
    tensor.CopyFrom(numpy_helper.from_array(np.full_like(old, value), name))
