from textwrap import indent
from typing import TYPE_CHECKING

from typer import Exit

from harness.cli import analyses, options

if TYPE_CHECKING:
    from harness.analysis.diagnosis import Diagnosis

MOST_SHOWN = 5


def command(
    policy: options.Policy,
    contract: options.Contract = None,
    robot: options.Robot = None,
    engine: analyses.Engines = None,
    run: analyses.Run = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Find the correction that makes a failing policy track again. With two engines, say why they disagree."""
    from harness.execution.choice import executor_for

    with executor_for(jobs, scheduler) as executor:  # first, so that workers start while the robot is loaded
        from harness.analysis.diagnosis import diagnose
        from harness.analysis.lint import findings
        from harness.rollout import load_subject

        engines, subject = analyses.checked_engines(engine), load_subject(policy, contract, robot)
        folder = analyses.checked_run(run, subject)
        for finding in findings(subject):  # what would stop a run is one more symptom here
            analyses.note(f"note: {finding.text}")
        result = diagnose(subject, engines, executor=executor)
    if as_json:
        options.print_json(analyses.plain(result) | {"summary": result.summary})
    else:
        _print(result)
    analyses.add_to_report(folder, (result, "all"))
    if result.finding != "works":
        raise Exit(1)


def _print(result: Diagnosis) -> None:
    for engine, complaints in result.complaints.items():
        for trial, complaint in complaints.items():
            print(f"{engine}, {trial}: {complaint}")
    for oddity in result.oddities:
        print(f"unusual: {oddity}")
    for each in result.experiments:
        print(f"{each.engine} with {each.setting}: {next(iter(each.complaints.values()), 'works')}")
    print("\n" * (result.finding != "works") + result.summary)
    for rank, correction in enumerate(result.corrections[:MOST_SHOWN], 1):
        behind = correction.badness - result.corrections[0].badness
        print(f"\n{rank}. {correction.kind}: {correction.description}" + f" (worse by {behind:.2f})" * (rank > 1))
        if correction.is_close:
            print(*(f"   {each.trial}: {each.after}" for each in correction.evidence), sep="\n")
            for label, remarks in (("mends", correction.mends), ("doubt", correction.doubts)):
                print("".join(f"   {label}: {remark}\n" for remark in remarks), end="")
            print("   In a contract that `extends` the present one:\n" + indent(correction.yaml, " " * 5), end="")
    if len(result.corrections) > MOST_SHOWN:
        print(f"\nand {len(result.corrections) - MOST_SHOWN} more with --json")
