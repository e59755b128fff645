"""The contract: what a policy expects and what it claims."""

from harness.contract.binding import Wiring, bind
from harness.contract.loading import load_contract, resolve
from harness.contract.readers import Export
from harness.contract.schema import Claims, Commands, Contract, History, Observation, PDMode, Term
from harness.contract.writing import dump, table

__all__ = [
    "Claims",
    "Commands",
    "Contract",
    "Export",
    "History",
    "Observation",
    "PDMode",
    "Term",
    "Wiring",
    "bind",
    "dump",
    "load_contract",
    "resolve",
    "table",
]
