"""Where trials run, as the options say."""

from loky import cpu_count

from harness.errors import SetupError
from harness.execution.executor import Executor, Inline
from harness.execution.pool import Pool


def executor_for(jobs: int | None, scheduler: str | None = None) -> Executor:
    """The workers of the Dask scheduler at that address; or else `jobs` on this machine, by default one a core."""
    if scheduler:
        try:
            from harness.execution.cluster import Cluster
        except ModuleNotFoundError:
            raise SetupError("a scheduler needs Dask: pip install 'legged-harness[cluster]'.") from None
        return Cluster(scheduler)
    return Pool(jobs) if (jobs or cpu_count()) > 1 else Inline()
