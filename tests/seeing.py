"""The toy table with a LiDAR, and policies for it that take a goal and a grid."""

import numpy as np
import onnx
import onnx.parser
import yaml
from onnx.numpy_helper import from_array
from toys import CONTRACT, TABLE

LIDAR = {"position": [0, 0, 0.1], "azimuth": [-180, 180], "elevation": [-60, 30], "rays": [90, 20], "hz": 10}
GRID = {"input": "grid", "axes": "zxy", "type": "bool", "corner": [-1, -0.8, -0.35], "cells": [10, 8, 6], "cell": 0.2}
SENSORS = {"goal": {"frame": "heading", "hz": 25}, "lidars": {"top": LIDAR}, "grid": GRID}
GRAPH = """
<ir_version: 8, opset_import: ["": 17]>
toy (float[1, 2] goal, {kind}[{shape}] grid) => (float[1, 4] action) {{
    voxels = Cast<to = 1>(grid)
    flat = Flatten(voxels)
    seen = MatMul(flat, weights)
    action = Gemm(goal, steering, seen)
}}
"""


def write_seer(path, shape=(1, 6, 10, 8), kind="bool", **keys):
    """Its action is a small fixed mix of the goal and the voxels. `keys` replace the contract's."""
    random, model = np.random.default_rng(0), onnx.parser.parse_model(GRAPH.format(kind=kind, shape=str(shape)[1:-1]))
    values = {"weights": random.normal(0, 0.003, (np.prod(shape), 4)), "steering": random.normal(0, 0.01, (2, 4))}
    model.graph.initializer.extend(from_array(value.astype(np.float32), name) for name, value in values.items())
    onnx.save(model, path)
    contract = yaml.safe_load(CONTRACT) | {"observation": {"terms": ["goal"]}, "sensors": SENSORS} | keys
    path.with_suffix(".yaml").write_text(yaml.safe_dump(contract))
    (path.parent / "table.xml").write_text(TABLE)
    return path
