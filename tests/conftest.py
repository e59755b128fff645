import os
import signal
from functools import cache
from pathlib import Path

import pytest

from harness.rollout import load_subject

ROOT = Path(__file__).parents[1]
CORPUS = ROOT.parent / "shared" / "corpus"

# A shell starts background jobs with Ctrl-C ignored, and the processes that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def corpus():
    """The folder of public policies. CI must have it."""
    if not CORPUS.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the corpus is not at ../shared/corpus")
    return CORPUS


@pytest.fixture(scope="session")
def bundle(corpus):
    """Load a corpus policy by name, with its contract from policies/public if there is one."""

    @cache
    def load(name):
        contract = ROOT / "policies" / "public" / f"{name}.yaml"
        folder = corpus / name
        return load_subject(folder / "policy.onnx", contract if contract.exists() else None, folder / "model/scene.xml")

    return load
