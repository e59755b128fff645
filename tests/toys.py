"""A robot that stands by itself and policies for it, so that tests of the machinery are quick."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

LEG = """
      <body name="{name}" pos="{x} {y} 0">
        <joint name="{name}_hip" axis="0 1 0" range="-90 90" armature="0.01" actuatorfrcrange="-20 20"/>
        <geom size="0.02" pos="0 0 -0.18" mass="0.2"/>
      </body>"""
CORNERS = {"fl": (0.2, 0.15), "fr": (0.2, -0.15), "rl": (-0.2, 0.15), "rr": (-0.2, -0.15)}
TABLE = f"""<mujoco model="table">
  <option timestep="0.005"/>
  <worldbody>
    <body name="top">
      <geom type="box" size="0.2 0.15 0.02" mass="4"/>
      {"".join(LEG.format(name=name, x=x, y=y) for name, (x, y) in CORNERS.items())}
    </body>
  </worldbody>
</mujoco>"""
CONTRACT = """robot: table.xml
control_hz: 50
joints: [fl_hip, fr_hip, rl_hip, rr_hip]
default_pose: 0
kp: 30
kd: 0.5
observation:
  terms: [command, joint_position, angular_velocity]
action: {scale: 1}
"""


def write_policy(path: Path, bias=0.0, gain=0.05):
    """action = gain * (a fixed mix of the observation) + bias."""
    weights = gain * np.random.default_rng(0).normal(size=(10, 4))
    constants = {"weights": weights, "bias": np.broadcast_to(bias, 4)}
    graph = helper.make_graph(
        [helper.make_node("Gemm", ["obs", "weights", "bias"], ["actions"])],
        "toy",
        [helper.make_tensor_value_info("obs", TensorProto.FLOAT, [1, 10])],
        [helper.make_tensor_value_info("actions", TensorProto.FLOAT, [1, 4])],
        [numpy_helper.from_array(value.astype(np.float32), name) for name, value in constants.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    path.with_suffix(".yaml").write_text(CONTRACT)
    (path.parent / "table.xml").write_text(TABLE)
    return path


def write_toppler(path: Path):
    """Swings every leg up, and so drops the table."""
    return write_policy(path, bias=1.55)
