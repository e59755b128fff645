"""The HTML page of `harness compare`: the ranking, what changed, and the policies in the same trials."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

from harness.analysis.saved import saved_robot
from harness.errors import SetupError
from harness.report.figure import easel
from harness.report.outline import in_words
from harness.report.player import Reel, player_data
from harness.report.plots import Plotter
from harness.report.ranking import HEADLINES, Checkpoint, overall
from harness.report.rendering import render
from harness.results import Run
from harness.results.record import Change
from harness.trace import Trace

MOST_REELS = 12
MOST_SIDE_BY_SIDE = 4
BASELINE_SLOT, OTHER_SLOTS = 7, (4, 3, 2, 6, 5)
"""Grey, and colours that the default engines do not have."""

Place = tuple[str, str, str, int]
"""A trial's test, engine, case and index, which are the same in every run."""


def comparison_html(ranking: Sequence[Checkpoint]) -> str:
    baseline = next(each for each in ranking if not each.comparison)
    others = [each for each in ranking if each.comparison]
    slots = {each.name: OTHER_SLOTS[place % len(OTHER_SLOTS)] for place, each in enumerate(others)}
    slots[baseline.name] = BASELINE_SLOT
    reels, robot = _reels(baseline, others), None
    for each in ranking:
        with suppress(SetupError):
            robot = robot or saved_robot(each.folder)
    with easel() as blank:
        plots = {reel.anchor: Plotter(blank, slots, robot).of_trial(reel.traces, {}) for reel in reels}
    verdict = overall(ranking)
    return render(
        "comparison.html",
        verdict=verdict,
        headline=HEADLINES[verdict],
        ranking=ranking,
        baseline=baseline,
        others=others,
        slots=slots,
        reels=reels,
        plots=plots,
        data=robot and player_data(robot, reels, slots),
    )


def _reels(baseline: Checkpoint, others: Sequence[Checkpoint]) -> list[Reel]:
    """The trial in which each change shows most, regressions first, and then one that they all ran."""
    wanted: dict[tuple[str, ...], tuple[str, Place, list[Checkpoint]]] = {}
    for finding in ("worse", "better"):
        for each, change in ((other, change) for other in others for change in other.found(finding)):
            if place := _clearest(change, baseline.run, each.run):
                wanted.setdefault((each.name, *place[:2]), (finding.capitalize(), place, [each, baseline]))
    chosen = list(wanted.values())[: MOST_REELS - 1]
    together = [*others[: MOST_SIDE_BY_SIDE - 1], baseline]
    places = [dict(_places(each.run)) for each in together]
    if common := [place for place in places[0] if all(place in each for each in places)]:
        names = [places[0][place] for place in common if place[3] == 0]
        most_shared = max(names, key=names.count, default=None)
        chosen.append(("Typical", next((p for p in common if places[0][p] == most_shared), common[0]), together))
    reels: list[Reel] = []
    for group, place, checkpoints in chosen:
        test, engine, case, index = place
        label = ", ".join(filter(None, [in_words(test), case, f"trial {index} in {engine}"]))
        if traces := dict(_traces(place, checkpoints)):
            reels.append(Reel(f"trial-{len(reels)}", group, label, traces))
    return reels


def _places(run: Run) -> Iterator[tuple[Place, str]]:
    return (((test.name, t.engine, t.case, t.index), t.name) for test in run.tests for t in test.trials)


def _traces(place: Place, checkpoints: Sequence[Checkpoint]) -> Iterator[tuple[str, Trace]]:
    for each in checkpoints:
        with suppress(SetupError):  # a baseline is often kept without its traces
            yield each.name, each.folder.trace(dict(_places(each.run))[place])


def _clearest(change: Change, baseline: Run, run: Run) -> Place | None:
    def values(of: Run) -> dict[Place, float]:
        tests = [test for test in of.tests if test.name == change.test and test.engines == (change.engine,)]
        measurements = [m for test in tests for m in test.measurements if m.metric == change.metric]
        by_name = {name: value for m in measurements for name, value in zip(m.trials, m.values, strict=False)}
        return {place: by_name[name] for place, name in _places(of) if place[0] == change.test and name in by_name}

    old, new = values(baseline), values(run)
    moves = {place: (new[place] - old[place]) * (change.after - change.before) for place in new if place in old}
    return max((place for place, move in moves.items() if not math.isnan(move)), key=moves.__getitem__, default=None)
