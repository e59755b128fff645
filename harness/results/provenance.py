"""The start of a run's record: what is tested, and with what."""

import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version

from harness.contract import table
from harness.engines import ENGINES
from harness.results.envelope import Envelope
from harness.results.record import Provenance, Run, Tier
from harness.results.settings import Settings
from harness.rollout import Subject


def host() -> str:
    return f"{platform.node()} ({platform.system()} {platform.machine()})"


def begin_run(
    subject: Subject,
    engines: Sequence[str],
    settings: Settings,
    tier: Tier,
    seed: int,
    warnings: Sequence[str] = (),
    arguments: Sequence[str] = (),
) -> Run:
    """Until it is concluded, a run says that it did not finish; that is what a crash leaves behind."""
    versions = {"harness": version("legged-harness"), "python": platform.python_version()}
    versions |= {package: version(package) for package in ("numpy", "onnxruntime")}
    return Run(
        verdict="error",
        complete=False,
        reasons=("the run did not finish",),
        tier=tier,
        seed=seed,
        engines=tuple(engines),
        started=datetime.now(UTC),
        provenance=Provenance(
            policy=str(subject.network.path.absolute()),
            robot=subject.robot.name,
            hashes=subject.hashes | {"settings": settings.digest},
            versions=versions | {engine: ENGINES[engine].version() for engine in engines},
            host=host(),
            arguments=tuple(arguments),
        ),
        contract=tuple(table(subject.contract)),
        envelope=tuple(Envelope(subject).table()),
        warnings=(*subject.robot.notes, *warnings),
        not_honoured={engine: tuple(ENGINES[engine].not_honoured(subject.robot)) for engine in engines},
    )
