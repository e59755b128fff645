"""The contract: what a policy expects and what it claims."""

from harness.contract.binding import Wiring, bind
from harness.contract.loading import load_contract
from harness.contract.schema import Claims, Commands, Contract, History, Observation, PDMode, Term

__all__ = [
    "Claims",
    "Commands",
    "Contract",
    "History",
    "Observation",
    "PDMode",
    "Term",
    "Wiring",
    "bind",
    "load_contract",
]
