"""The conda environment in which Gazebo lives."""

import asyncio
import os
import shutil
import subprocess
from pathlib import Path

from harness.errors import SetupError

CHANNEL = "conda-forge"
PACKAGES = (
    "python=3.11",  # the bindings' own, whichever runs the harness
    "gz-sim-python=10.1",
    "numpy>=2",
    "gz-math-python",
    "gz-msgs-python",
    "gz-transport-python",
    "sqlite>=3.40",  # or the solver may pick an old one, which overwrites the library that Gazebo needs
)


def prefix() -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return Path(os.environ.get("HARNESS_GAZEBO") or data / "legged-harness" / "gazebo").absolute()


def installed_version() -> str | None:
    """From conda's records, which is much faster than starting Gazebo."""
    record = next(prefix().glob("conda-meta/gz-sim-python-*.json"), None)
    return record.stem.split("-")[-2] if record else None


def create() -> None:
    """With the user's own conda client, which knows their mirrors, or else with the rattler library."""
    if prefix().exists() and any(prefix().iterdir()) and not (prefix() / "conda-meta").is_dir():
        raise SetupError(f"{prefix()} holds other files. Set HARNESS_GAZEBO to a new folder.")
    client = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if client is None:
        asyncio.run(_create_with_rattler())
        return
    verb = "install" if (prefix() / "conda-meta").is_dir() else "create"  # `create` would empty an environment
    options = "--yes", "--quiet", "--prefix", str(prefix()), "--override-channels", "--channel", CHANNEL
    if subprocess.run([client, verb, *options, *PACKAGES], check=False).returncode:
        raise SetupError(f"{client} could not install Gazebo in {prefix()}. Its own message is above.")


async def _create_with_rattler() -> None:
    try:
        import rattler
        from rattler.exceptions import GatewayError, InstallerError, SolverError
    except ImportError:
        raise SetupError(
            "installing Gazebo needs micromamba, mamba or conda on the PATH, or: pip install 'legged-harness[gazebo]'"
        ) from None
    if (prefix() / "conda-meta").is_dir() and any(prefix().glob("conda-meta/*.json")):
        raise SetupError(
            f"{prefix()} is an environment without Gazebo. Remove it, or set HARNESS_GAZEBO to a new folder."
        )
    try:
        records = await rattler.solve([CHANNEL], PACKAGES, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, prefix(), show_progress=False)
    except (GatewayError, InstallerError, SolverError) as error:
        raise SetupError(f"Gazebo could not be installed in {prefix()}: {error}") from None
