"""Find and read a policy's contract."""

from pathlib import Path

from harness.contract.schema import FORMAT, Contract
from harness.errors import SetupError
from harness.files import read_yaml, validate


def load_contract(policy: Path, contract: Path | str | None = None) -> Contract:
    """The contract in the given file, or else the one beside the policy."""
    path = Path(contract) if contract else policy.with_suffix(".yaml")
    if not contract and not path.exists():
        raise SetupError(f"{policy}: no contract. Write {path.name} beside it, or pass --contract FILE.")
    data = read_yaml(path, "contract")
    if isinstance(version := data.get("format"), int) and version > FORMAT:
        raise SetupError(f"{path}: contract format {version} is newer than this release reads ({FORMAT}).")
    read = validate(Contract, data, path)
    return read.model_copy(
        update={
            "robot": read.robot.relative_to(path.parent),
            "companion": read.companion and path.parent / read.companion,
            "sources": dict.fromkeys(data, str(path)),
        }
    )
