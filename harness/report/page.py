"""The HTML report of one run: a verdict, and then each section that has something to say."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from harness.analysis.saved import saved_robot
from harness.report import analyses, navigation, recordings
from harness.report.exhibits import MOST_EXHIBITS, Exhibit, Exhibits
from harness.report.figure import Easel, Plot, easel
from harness.report.findings import Finding, findings, gaps, tally
from harness.report.outline import BLOCKING, Entry, Topic, outline
from harness.report.player import Reel, player_data
from harness.report.plots import Plotter
from harness.report.rendering import colour_slots, render
from harness.results import Run, RunFolder
from harness.results.wording import replay_command
from harness.robot import Robot

MOST_JOINTS = 12
LEAST_TIMED_CALLS = 20

Context = Mapping[str, object]


@dataclass(frozen=True)
class Report:
    """What every section may draw on. Templates know it as `report`."""

    run: Run
    folder: RunFolder
    robot: Robot | None
    topics: list[Topic]
    findings: list[Finding]
    exhibits: Exhibits
    easel: Easel
    plotter: Plotter

    def replay_command(self, trial: str) -> str:
        return replay_command(self.folder.traces / trial)


@dataclass(frozen=True)
class Section:
    name: str
    """Its anchor, and its template in templates/sections/."""
    title: str
    context: Callable[[Report], Context | None] = lambda _: {}
    """What the template needs besides `report`, or None to leave the section out."""


def _replay(report: Report) -> Context | None:
    def group(exhibit: Exhibit) -> str:
        names = {"warn": "Warnings", "waived": "Waived", "typical": "Typical", "asked for": "Navigation"}
        return "Failures" if exhibit.outcome in BLOCKING else names.get(exhibit.outcome, "Other scenarios")

    reels = [Reel(e.anchor, group(e), e.label, e.traces) for e in report.exhibits.all]
    data = report.robot and player_data(report.robot, reels, colour_slots(report.run.engines))
    return {"data": data} if data else None


def _tests(report: Report) -> Context | None:
    def timings(entry: Entry) -> list[Plot]:
        timed = [m for r in entry.records for m in r.measurements if not m.trials and m.unit == "ms"]
        timed = [m for m in timed if len(m.values) >= LEAST_TIMED_CALLS]
        names = dict.fromkeys(m.metric for m in timed)
        return [report.plotter.of_timing([m for m in timed if m.metric == name]) for name in names]

    plots = {e.anchor: report.plotter.of_trial(e.traces, e.others) for e in report.exhibits.all}
    return {"plots": plots, "timings": timings, "most": MOST_EXHIBITS} if report.topics else None


def _joints(report: Report) -> Context | None:
    typical = report.exhibits.typical
    plots = report.plotter.of_joints(typical.traces, MOST_JOINTS) if typical else []
    return {"exhibit": typical, "plots": plots} if plots else None


SECTIONS = [
    Section("replay", "Replay", _replay),
    Section("findings", "Findings", lambda report: {} if report.findings else None),
    Section("diagnosis", "Diagnosis", analyses.diagnosis),
    Section("baseline", "Baseline", lambda report: {} if report.run.comparison else None),
    Section("navigation", "Navigation", navigation.section),
    Section("margins", "Margins", analyses.margins),
    Section("falsification", "Falsification", analyses.falsification),
    Section("tests", "Tests", _tests),
    Section("joints", "Joints", _joints),
    Section("recordings", "Recordings", recordings.section),
    Section("audit", "Audit", analyses.audit),
    Section("gaps", "Not tested"),
    Section("contract", "Contract"),
    Section("provenance", "Provenance"),
]


def report_html(run: Run, folder: RunFolder) -> str:
    topics, slots = outline(run), colour_slots(run.engines)
    robot = saved_robot(folder) if folder.robot.exists() else None
    with easel() as blank:
        exhibits = Exhibits(folder, topics, navigation.worth_watching(navigation.cells(folder)))
        plotter = Plotter(blank, slots, robot)
        report = Report(run, folder, robot, topics, findings(run, topics), exhibits, blank, plotter)
        contexts = {section: context for section in SECTIONS if (context := section.context(report)) is not None}
        shared = {"report": report, "run": run, "slots": slots, "gaps": gaps(topics)}
        shared["has_replay"] = any(section.name == "replay" for section in contexts)
        bodies = {s: render(f"sections/{s.name}.html", **shared, **context) for s, context in contexts.items()}
    return render("report.html", **shared, sections=bodies, tally=tally(run), policy=Path(run.provenance.policy).name)
