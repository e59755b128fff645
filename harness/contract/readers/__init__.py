"""Readers of the configs that training stacks export. Each is chosen by a file's content."""

from harness.contract.readers.base import Context, Export, Reader
from harness.registry import Registry

_BY_AUTHORITY = (  # what a robot runs comes before what training ran
    "leapp",
    "unitree_deploy",
    "rl_sar",
    "unitree_rl_gym",
    "onnx_metadata",
    "isaac_descriptors",
    "isaac_env",
    "training_log",
)
READERS: Registry[Reader] = Registry(
    "reader", "harness.readers", **{name: f"{__name__}.{name}:READER" for name in _BY_AUTHORITY}
)

__all__ = ["READERS", "Context", "Export", "Reader"]
