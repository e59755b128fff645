"""Check everything that the options name, before any trial, and set up this process's part in the run."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import pytest

from harness.errors import SetupError, files_at_fault
from harness.execution.choice import executor_for
from harness.execution.executor import Executor, Inline
from harness.execution.pool import Pool
from harness.plugin.fixtures import GATE
from harness.plugin.options import Options
from harness.plugin.rootdir import check_config_file

if TYPE_CHECKING:
    from harness.results import Run


@files_at_fault()
def open_gate(config: pytest.Config, options: Options, policy: Path) -> None:
    """Under xdist, workers simulate and the controller writes. Otherwise this process does both."""
    worker = getattr(config, "workerinput", None)
    distributes = worker is None and config.getoption("dist", "no") != "no"
    if worker is None:
        check_config_file(config)
    executor = Inline() if worker or distributes else _executor(options)
    config.add_cleanup(executor.close)

    # Imported only now, while the pool's workers are importing too.
    from harness.analysis.lint import lint
    from harness.engines import ENGINES
    from harness.files import naming
    from harness.plugin.gate import Gate
    from harness.plugin.scribe import Scribe
    from harness.results import RunFolder
    from harness.results.baseline import check_comparable
    from harness.results.provenance import begin_run
    from harness.results.settings import find_settings
    from harness.rollout import load_subject

    engines = {name: ENGINES[name] for name in options.engines}
    subject = load_subject(policy, options.contract, options.robot)
    settings = find_settings(options.settings, config.rootpath)
    rig = None
    if options.rig:
        from harness.plugin.rig import RigSide

        config.pluginmanager.register(rig := RigSide(subject, options.rig, options.arm))
    if worker:
        folder, baseline = RunFolder(Path(worker["harness_folder"])), None
    else:
        if all(reasons := [engine.cannot_hold(subject.robot) for engine in engines.values()]):
            raise SetupError(f"{options.engines[0]}: {reasons[0]}.")
        arguments = config.invocation_params.args
        run = begin_run(subject, options.engines, settings, options.tier, options.seed, lint(subject), arguments)
        run = rig.described_in(run) if rig else run
        if baseline := _baseline(config, options):
            with naming(options.baseline):
                check_comparable(baseline, subject.robot.digest, run.engines)
        folder = (
            RunFolder(options.report.absolute())
            if options.report
            else RunFolder.fresh(config.rootpath / "reports", policy)
        )
        config.pluginmanager.register(Scribe(config, options, subject, settings, run, folder, baseline))
    if not distributes:
        config.stash[GATE] = Gate(config, options, subject, settings, folder, executor, baseline, rig)
        config.pluginmanager.register(config.stash[GATE])


def _executor(options: Options) -> Executor:
    """Even one worker is a process of its own, so that an engine's crash does not take the run with it."""
    return executor_for(options.jobs, options.scheduler) if options.scheduler else Pool(options.jobs)


def _baseline(config: pytest.Config, options: Options) -> Run | None:
    """A saved run, or the same command run now on an earlier policy."""
    from harness.files import is_there
    from harness.results import load_run

    given = options.baseline
    if given is None:
        return None
    if not is_there(given):
        raise SetupError(f"{given}: the baseline does not exist. Name a run folder or a policy file.")
    if given.is_dir() or given.suffix == ".json":
        return load_run(given)
    if options.rig:
        raise SetupError("a baseline policy would run on the rig too. Run it by itself, and name its run folder.")
    with TemporaryDirectory(prefix="harness-baseline-") as folder:
        changes = [f"--policy={given}", "--harness-baseline=", f"--harness-report={folder}", "--maxfail=0"]
        changes += [f"--junitxml={folder}/junit.xml"] if config.getoption("xmlpath", None) else []
        changes += [f"--contract={own}"] if (own := given.with_suffix(".yaml")).exists() and options.contract else []
        print(f"running the baseline, {given}", file=sys.stderr)
        command = [sys.executable, "-m", "pytest", *config.invocation_params.args, *changes]
        done = subprocess.run(command, capture_output=True, text=True, cwd=config.invocation_params.dir)
        if done.returncode not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            raise SetupError(f"the baseline did not run: {done.stderr.strip() or done.stdout.strip()[-2000:]}")
        return load_run(folder)
