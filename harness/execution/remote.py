"""What runs on a Dask worker. The scheduler imports this too, so it loads no engine until a job comes."""

import pickle
import sys
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache, cached
from distributed import get_client, get_worker

from harness.errors import SetupError
from harness.files import write_atomically

if TYPE_CHECKING:
    from harness.contract import Term
    from harness.trace import Trace

PACKAGES = ["legged-harness", "numpy", "scipy", "pydantic", "distributed", "onnxruntime", "torch"]
PACKAGES += ["mujoco-core", "pybullet", "sapien", "embreex", "octomap-python"]
"""Those that can change a trace, or how it travels."""
PARTS_KEPT = 16


@cache
def versions() -> dict[str, str]:
    """With a hash of the harness's own code, since two commits can share a version."""
    package, code = Path(__file__).parents[1], sha256()
    for file in sorted(package.rglob("*.py")):
        if not file.is_relative_to(package / "bundled"):
            code.update(file.read_bytes())
    found = {"Python": "{}.{}".format(*sys.version_info), "harness code": code.hexdigest()[:12]}
    for name in PACKAGES:
        with suppress(PackageNotFoundError):  # an extra, which says so itself if a job needs it
            found[name] = version(name)
    return found


def admit(expected: dict[str, str], dask_worker: Any, engine: str | None = None) -> None:
    """Refuse this worker unless it would give the traces that the run's own machine gives."""
    from harness.engines import ENGINES

    own = versions() | ({engine: ENGINES[engine].version()} if engine else {})
    if other := [f"{name} {own[name]}, not {ours}" for name, ours in expected.items() if own.get(name, ours) != ours]:
        raise SetupError(
            f"the worker at {dask_worker.address} is refused: it has {'; '.join(other)}. "
            "Install the same versions there, and restart it."
        )
    if dask_worker.state.nthreads > 1:  # engines and TorchScript modules hold state for the whole process
        raise SetupError(
            f"the worker at {dask_worker.address} is refused: it has {dask_worker.state.nthreads} threads. "
            "Start a process for each core, with --nthreads 1 --nworkers N."
        )


def run(expected: dict[str, str], engine: str, job: bytes) -> list[Trace]:
    """Each job checks its worker, which may have joined after the run began."""
    admit(expected, get_worker(), engine)
    traces: list[Trace] = pickle.loads(job).run()
    return traces


@cached(LRUCache(PARTS_KEPT), key=lambda digest, dataset: digest)
def fetch_part(digest: str, dataset: str) -> object:
    return pickle.loads(get_client().get_dataset(dataset))


def own_term(values: dict[str, Any], name: str, content: bytes) -> Term:
    """A user's term, with its Python file copied to this worker's own folder."""
    from harness.contract import Term

    file = Path(get_worker().local_directory, "terms", sha256(content).hexdigest(), name)
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, content)
    return Term.model_validate(values | {"term": f"{file}:{values['term'].rpartition(':')[2]}"})
