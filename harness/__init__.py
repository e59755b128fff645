"""The release gate for legged-robot policies.

These names load on first use, because pytest imports this package in every run. PYTEST_DONT_REWRITE
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness.analysis.sweeps import sweep
    from harness.execution.pool import Pool
    from harness.execution.runner import run_trials
    from harness.report import trial_table
    from harness.results import Trials, compare, load_run
    from harness.rollout import load_subject

_HOMES = {
    "Pool": "execution.pool",
    "Trials": "results",
    "compare": "results",
    "load_run": "results",
    "load_subject": "rollout",
    "run_trials": "execution.runner",
    "sweep": "analysis.sweeps",
    "trial_table": "report",
}

__all__ = ["Pool", "Trials", "compare", "load_run", "load_subject", "run_trials", "sweep", "trial_table"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    return getattr(import_module(f"harness.{_HOMES[name]}"), name)
