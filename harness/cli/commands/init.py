from pathlib import Path
from typing import Annotated

from typer import Argument

from harness.errors import SetupError
from harness.resources import SUITE

STARTER = Path(__file__).parents[1] / "starter"
FILES = {
    "harness.yaml": "harness.yaml",
    "pytest.ini": "pytest.ini",
    ".gitignore": "gitignore",
    ".github/workflows/gate.yml": "gate.yml",
}


def command(folder: Annotated[Path, Argument(metavar="DIR", help="The project's folder; it may exist.")]) -> None:
    """Make a starter project: the scenarios, a settings file and a CI workflow. Nothing is overwritten."""
    from harness.plugin.rootdir import CONFIG_SECTIONS, configures_pytest

    sources = {f"scenarios/{path.relative_to(SUITE).as_posix()}": path for path in sorted(SUITE.rglob("*.py"))}
    sources |= {name: STARTER / source for name, source in FILES.items()}
    try:
        if config := next(filter(configures_pytest, (folder / name for name in CONFIG_SECTIONS)), None):
            del sources["pytest.ini"]  # it would take that config's place
            print(f"kept   {config}")
        for name, source in sources.items():
            print(f"{'wrote' if _copy_if_new(source, folder / name) else 'kept':6} {folder / name}")
    except OSError as error:
        raise SetupError(f"{error.filename}: cannot make the project there: {error.strerror}.") from None
    print(f"\nIn {folder}, run: pytest scenarios/ --policy=PATH")
    print("For CI, set POLICY and HARNESS_SOURCE in .github/workflows/gate.yml.")


def _copy_if_new(source: Path, target: Path) -> bool:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with target.open("xb") as file:
            file.write(source.read_bytes())
    except FileExistsError:
        return False
    return True
