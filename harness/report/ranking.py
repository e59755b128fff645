"""Several saved runs, each against one baseline, from best to worst."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from harness import metrics
from harness.files import naming
from harness.report.findings import changes
from harness.report.outline import Group, Successes, worst
from harness.results import Run, RunFolder, compare, open_run
from harness.results.record import Change, Comparison
from harness.results.settings import Settings

HEADLINES = {
    "pass": "PASS: no regression found",
    "fail": "FAIL: worse than the baseline",
    "inconclusive": "INCONCLUSIVE: too few trials to rule out a regression",
}


@dataclass(frozen=True, eq=False)
class Checkpoint:
    name: str
    folder: RunFolder
    run: Run
    successes: Successes
    """In the tests that all the runs have."""
    comparison: Comparison | None
    """None for the baseline itself."""

    def found(self, finding: str) -> list[Change]:
        return changes(self.comparison, finding) if self.comparison else []

    @property
    def own_verdict(self) -> str:
        return self.run.verdict + ("" if self.run.complete else ", partial")


def rank(baseline: Path, others: Sequence[Path], margins: Mapping[str, float]) -> list[Checkpoint]:
    """By fewest regressions, then most improvements, then the share of trials that succeeded."""
    folders = [open_run(path) for path in (baseline, *others)]
    runs = [folder.read() for folder in folders]
    _check_margins(margins, runs[0])
    common = set.intersection(*({(t.name, t.engines) for t in run.tests if t.measurements} for run in runs))
    checkpoints: list[Checkpoint] = []
    for name, folder, run in zip(_names(folders, runs), folders, runs, strict=True):
        with naming(folder.path):
            comparison = compare(runs[0], run, margins, source=str(baseline)) if checkpoints else None
        successes = Group(name, "", tuple(t for t in run.tests if (t.name, t.engines) in common)).successes()
        checkpoints.append(Checkpoint(name, folder, run, successes or Successes(0, 0), comparison))

    def standing(each: Checkpoint) -> tuple[int, int, float]:
        successes = each.successes
        return len(each.found("worse")), -len(each.found("better")), -successes.count / max(successes.total, 1)

    return sorted(checkpoints, key=standing)


def overall(ranking: Sequence[Checkpoint]) -> str:
    return worst(each.comparison.verdict for each in ranking if each.comparison)


def _names(folders: Sequence[RunFolder], runs: Sequence[Run]) -> list[str]:
    """The shortest kind of name that tells them all apart."""
    policies = [PurePath(run.provenance.policy).name for run in runs]
    paths = [str(folder.path) for folder in folders]
    kinds = (policies, [folder.path.absolute().name for folder in folders], paths)
    numbered = [f"{path} #{number}" for number, path in enumerate(paths, 1)]
    return next((names for names in kinds if len(set(names)) == len(names)), numbered)


def _check_margins(margins: Mapping[str, float], baseline: Run) -> None:
    """Only a complete run is sure to name all of a project's own metrics."""
    if baseline.complete:
        known = {m.metric.partition("(")[0] for test in baseline.tests for m in test.measurements}
        known |= {value.name for value in vars(metrics).values() if isinstance(value, metrics.Metric)}
        with naming("the settings file"):
            Settings(margins=dict(margins)).check_names(limits=(), tests=(), metrics=known)
