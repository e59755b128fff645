"""ONNX files as protobuf messages, to read and edit."""

import sys
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any


def parse_model(content: bytes, folder: Path | None = None) -> Any:
    """A `ModelProto`, with any weights that lie beside it in `folder`."""
    model = _messages().ModelProto.FromString(content)
    if folder and b"location" in content:  # the key under which a tensor names its file
        import onnx

        onnx.load_external_data_for_model(model, str(folder))
    return model


@cache
def _messages() -> Any:
    """onnx's generated module alone. The package takes half a second to import, for number types that we never use."""
    name, package = "onnx.onnx_ml_pb2", find_spec("onnx")
    if name in sys.modules:
        return sys.modules[name]
    spec = package and PathFinder.find_spec(name, package.submodule_search_locations)
    if not spec or not spec.loader:
        raise ModuleNotFoundError(f"No module named {name!r}")
    spec.loader.exec_module(module := module_from_spec(spec))
    return module
