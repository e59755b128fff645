"""Run a saved trial again, and find whether it comes out the same."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.analysis.saved import saved_robot
from harness.contract import Contract, load_contract
from harness.controller import load_network
from harness.engines import ENGINES
from harness.errors import SetupError, unknown
from harness.files import read_yaml, validate
from harness.results import Run, RunFolder
from harness.results.provenance import host
from harness.robot import Robot
from harness.rollout import Subject, simulate
from harness.scenario import Switch
from harness.trace import Trace


@dataclass(frozen=True)
class Replay:
    robot: Robot
    saved: Trace
    again: Trace
    is_same_policy: bool
    differences: tuple[str, ...]
    """Between the set-up then and now, which could explain another outcome."""

    @property
    def parts_at(self) -> float | None:
        """The time of the first row in which any bit differs, or None if the trial reproduced exactly."""
        rows = min(len(self.saved), len(self.again))
        differs = np.zeros(rows + 1, dtype=bool)
        differs[-1] = len(self.saved) != len(self.again) or self.saved.info.ending != self.again.info.ending
        for name in self.saved.channels.keys() & self.again.channels.keys():
            old, new = self.saved.channels[name][:rows], self.again.channels[name][:rows]
            same = (old == new) | (np.isnan(old) & np.isnan(new)) if old.shape == new.shape else np.zeros(rows, bool)
            differs[:-1] |= ~same.reshape(rows, -1).all(axis=1)
        return float(differs.argmax() * self.saved.info.dt) if differs.any() else None


def replay(trace: Path, policy: Path | None = None, trusted: bool = False) -> Replay:
    """`trace` is `RUN/traces/NAME`. A given `policy` may differ from the run's, to see what it does in that trial."""
    folder, name = RunFolder(trace.absolute().parent.parent), trace.name.removesuffix(".npz")
    if trace.absolute().parent != folder.traces or not folder.results.exists():
        raise SetupError(f"{trace} is not a trial of a saved run. Name one as RUN/traces/NAME.")
    run = folder.read()
    if not folder.trace_path(name).exists():
        raise SetupError(f"{folder.traces}: {unknown('trial', name, sorted(p.stem for p in folder.traces.glob('*')))}")
    saved = folder.trace(name)
    if saved.info.engine.endswith("_rig"):
        raise SetupError(f"{name} ran in real time on a rig, so it cannot be run again. The run's report plots it.")
    subject = _subject(folder, run, saved, policy, trusted)
    engine, made, hashes = saved.info.engine, run.provenance, subject.hashes
    [again] = simulate(subject, engine, [saved.trial])
    facts = {f"the {key}": (made.hashes.get(key, "")[:8], digest[:8]) for key, digest in hashes.items()}
    facts |= {engine: (made.versions.get(engine, ""), ENGINES[engine].version()), "the host": (made.host, host())}
    differences = tuple(f"{what} was {old}, and is {new}" for what, (old, new) in facts.items() if old != new)
    return Replay(subject.robot, saved, again, hashes["policy"] == made.hashes["policy"], differences)


def _subject(folder: RunFolder, run: Run, saved: Trace, policy: Path | None, trusted: bool) -> Subject:
    """From the run's own contract and robot. Only networks, and meshes that sensors see, must be where they were."""
    contract = validate(Contract, read_yaml(folder.contract, "run's contract"), folder.contract)
    contract = contract.model_copy(update={"robot": contract.robot.relative_to(folder.path)})
    if (code := next((term.file for term in contract.terms if term.file), None)) and not trusted:
        raise SetupError(f"{folder.contract}: an observation term runs the Python in {code}. Pass --trust to allow it.")
    original, digest = Path(run.provenance.policy), run.provenance.hashes["policy"]
    advice = f"Pass --policy FILE; the run's has the SHA-256 {digest[:8]}."
    if policy is None and not original.exists():
        raise SetupError(f"the run's policy is no longer at {original}. {advice}")
    network = load_network(policy or original)
    if policy is None and network.digest != digest:
        raise SetupError(f"{original} has changed since the run, to {network.digest[:8]}. {advice}")
    robot, companion = saved_robot(folder), None
    if contract.companion and any(isinstance(event, Switch) for event in saved.trial.events):
        path = contract.companion if contract.companion.exists() else network.path.with_name(contract.companion.name)
        companion = Subject(load_network(path), load_contract(path), robot)
    return Subject(network, contract, robot, companion)
