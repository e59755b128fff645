"""The suite, robots and policies that ship with the harness."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
"""Holds scenarios/, fixtures/ and policies/: inside the package in a wheel, and beside it in a checkout."""

SUITE = ROOT / "scenarios"
DEMO_POLICY = ROOT / "policies" / "walker.onnx"


def built_in_robots() -> dict[str, Path]:
    return {path.stem: path for path in (ROOT / "fixtures" / "robots").glob("*.xml")}
