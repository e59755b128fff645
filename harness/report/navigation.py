"""The section on the goal task: Gallant's table for each engine, and what went wrong."""

from typing import TYPE_CHECKING

from harness.analysis.navigation.record import FULL, Cell, Navigation
from harness.results import RunFolder
from harness.scenario import TILE_NAMES

if TYPE_CHECKING:
    from harness.report.exhibits import Exhibit
    from harness.report.page import Context, Report


def cells(folder: RunFolder) -> list[Cell]:
    """With all sensors first, and terrains in the paper's order."""

    def rank(cell: Cell) -> tuple[bool, int]:
        kind = cell.terrain.partition(" ")[0]
        return cell.sight != FULL, next((at for at, name in enumerate(TILE_NAMES) if name == kind), len(TILE_NAMES))

    return sorted(Navigation.merged(Navigation.attached(folder)).cells, key=rank)


def worth_watching(found: list[Cell]) -> list[str]:
    """A success on each terrain with all sensors, and then each cell's first failure."""
    successes = [
        next((name for name in cell.trials if name not in {failure.trial for failure in cell.failures}), None)
        for cell in found
        if cell.sight == FULL
    ]
    return [*filter(None, successes), *(cell.failures[0].trial for cell in found if cell.failures)]


def section(report: Report) -> Context | None:
    if not (found := cells(report.folder)):
        return None
    rows: dict[tuple[str, str], dict[str, list[Cell]]] = {}
    engines = {engine: rank for rank, engine in enumerate(report.run.engines)}
    for cell in sorted(found, key=lambda cell: (cell.sight != FULL, engines.get(cell.engine, 0))):
        rows.setdefault((cell.sight, cell.engine), {}).setdefault(cell.terrain, []).append(cell)
    terrains = list(dict.fromkeys(cell.terrain for cell in found))

    def watched(cell: Cell) -> Exhibit | None:
        names = [*(failure.trial for failure in cell.failures), *cell.trials]
        return next(filter(None, map(report.exhibits.of_trial, names)), None)

    return {"watched": watched, "rows": rows, "terrains": terrains, "cells": found, "full": FULL}
