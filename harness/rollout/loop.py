"""Run a batch of trials in one engine."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from harness import frames
from harness.engines import ENGINES, Engine, JointCommand, Physics, World
from harness.frames import Array
from harness.robot import State
from harness.robot.kinematics import standing
from harness.rollout.actuation import TargetLink
from harness.rollout.operator import Operator
from harness.rollout.pilot import Crew, Pilot, shares_of
from harness.rollout.recorder import Recorder
from harness.rollout.referee import Referee
from harness.rollout.sensing import Proprioception
from harness.rollout.sharing import Sharing, beginning
from harness.rollout.subject import Subject
from harness.scenario import Push, Switch, Terrain, Trial
from harness.scenario.events import row_at
from harness.sensors import Perception
from harness.trace import Ending, Trace

FALLEN_TILT = np.radians(60)
FALLEN_HEIGHT = 0.4
"""As a share of the standing height."""
JUDGED_TOGETHER = 20
"""Control steps."""


def simulate(
    subject: Subject, engine: str, trials: Sequence[Trial], watch: Callable[[State], None] | None = None
) -> list[Trace]:
    """One trace for each trial, run together in this process. `watch` sees the state at every control step."""
    return simulate_each([subject] * len(trials), engine, trials, watch)


def simulate_each(
    subjects: Sequence[Subject],
    engine: str,
    trials: Sequence[Trial],
    watch: Callable[[State], None] | None = None,
    *,
    base_only: bool = False,
) -> list[Trace]:
    """As `simulate`, with a subject for each trial. Those that differ only in their wiring share a batch.

    `base_only` leaves out the channels of the motors, the feet and the contacts, which a search seldom reads.
    """
    batches: dict[object, list[int]] = defaultdict(list)
    for index, (subject, trial) in enumerate(zip(subjects, trials, strict=True)):
        batches[_shared_in_a_batch(subject), trial.step_divisor].append(index)
    traces: dict[int, Trace] = {}
    for indices in batches.values():
        its_subjects, its_trials = [subjects[i] for i in indices], [trials[i] for i in indices]
        physics = physics_of(its_subjects[0], its_trials[0].step_divisor)
        worlds = [World(trial.terrain, trial.variations) for trial in its_trials]
        with ENGINES[engine](its_subjects[0].robot, physics, worlds) as simulator:
            loop = _Loop(its_subjects, engine, simulator, its_trials, base_only)
            traces |= zip(indices, loop.run(watch), strict=True)
    return [traces[index] for index in range(len(trials))]


def _shared_in_a_batch(subject: Subject) -> object:
    contract, wiring = subject.contract, subject.wiring
    motors = np.array([wiring.torque_limit, *(wiring.torque_speed or ())]).tobytes()
    timing = contract.control_hz, wiring.physics_dt, contract.pd
    sensors = subject.perceives and repr(contract.sensors)
    return subject.robot.digest, subject.network.digest, contract.commands, contract.motion, timing, motors, sensors


def physics_of(subject: Subject, step_divisor: int = 1) -> Physics:
    """The step, the PD law and the motors that the contract asks for."""
    wiring = subject.wiring
    dt = wiring.physics_dt / step_divisor
    return Physics(dt, wiring.torque_limit, subject.contract.pd, torque_speed=wiring.torque_speed)


def start_state(subject: Subject, trials: Sequence[Trial]) -> State:
    """At rest in the default pose, or in a clip's first frame. Every trial but the first has seeded joint noise."""
    robot, pose, clip = subject.robot, subject.wiring.default_pose.copy(), subject.clip
    if clip:
        pose[subject.wiring.driven] = clip.joint_pos[0]
    noise = np.array([trial.random("start").uniform(-1, 1, len(pose)) for trial in trials])
    noise *= [[trial.variations.joint_noise * (trial.index > 0)] for trial in trials]
    lower, upper = (
        np.minimum(robot.joint_values("lower"), pose),
        np.maximum(robot.joint_values("upper"), pose),
    )
    headings = np.array([trial.variations.heading for trial in trials])
    state = standing(robot, np.clip(pose + noise, lower, upper), headings)
    if clip:
        clip.launch(state, subject.wiring.driven)
    for position, trial in zip(state.base_pos_w, trials, strict=True):
        position[2] += trial.terrain.height(position)
    return state


class _Loop:
    """The pilot, the engine and the recorder work only on the trials that `Sharing` says are simulated.

    What is cheap, or draws numbers as it goes, runs for every trial on its leader's state, and so needs no copying.
    """

    def __init__(
        self, subjects: Sequence[Subject], name: str, engine: Engine, trials: Sequence[Trial], base_only: bool
    ) -> None:
        subject, shares = subjects[0], shares_of(subjects)
        self._subjects, self._engine, self._trials = subjects, engine, trials
        self._standing_heights = np.array([each.standing_height for each in subjects])
        self._clip = subject.clip
        dt, physics_dt = subject.contract.control_dt, engine.physics.dt
        self._substeps = round(dt / physics_dt)
        self._rows = np.array([row_at(trial.seconds, dt) for trial in trials])
        """How many rows each trial has; cut back when it ends early."""
        self._endings = [Ending.TIME] * len(trials)
        rows = int(self._rows.max())
        starts = [start_state(each, trials[share]) for each, share in shares]
        engine.reset(State(np.vstack([start.qpos for start in starts]), np.vstack([start.qvel for start in starts])))
        beginnings = [(share.start, beginning(trial)) for _, share in shares for trial in trials[share]]
        self._sharing, self._running = Sharing(beginnings if engine.can_fork else range(len(trials))), 0
        self._operator = Operator(trials, subject.contract, rows, dt)
        self._proprioception = Proprioception(trials, engine.state, rows, physics_dt)
        self._perception = None
        if subject.perceives:
            self._perception = Perception(subject.contract.sensors, subject.robot, subject.surfaces, trials, dt)
        self._referee, self._judged = Referee(subject, trials), 0
        self._pilot = Pilot(subject, trials) if len(shares) == 1 else Crew(shares, trials)
        poses, robot = np.array([each.wiring.default_pose for each in subjects]), subject.robot
        self._link = TargetLink(trials, poses, rows, self._substeps, physics_dt, robot.delay)
        self._strength = robot.joint_values("strength")
        base_only = base_only and not len(self._referee.trials)  # who needs the contact forces
        self._recorder = Recorder(robot, name, engine.physics, rows, len(trials), base_only)
        self._events: dict[int, dict[int, list[Hashable]]] = defaultdict(lambda: defaultdict(list))
        for index, trial in enumerate(trials):
            for event in trial.events:
                self._events[row_at(event.at, dt)][index].append(event)

    def run(self, watch: Callable[[State], None] | None) -> list[Trace]:
        row = 0
        while (running := self._rows > row).any():
            if row in self._events or running.sum() != self._running:
                self._regroup(running, self._events.get(row, {}))
            self._control_step(row, running)
            row += 1
            if row % JUDGED_TOGETHER == 0:
                self._judge(row)
            if watch:
                watch(self._as_led(self._engine.state))
        self._judge(row)
        ended = zip(self._subjects, self._trials, self._rows.tolist(), self._endings, strict=True)
        traces = [self._recorder.trace(index, *ending) for index, ending in enumerate(ended)]
        if perception := self._perception:
            return [replace(trace, readings=perception.seen(index, len(trace))) for index, trace in enumerate(traces)]
        return traces

    def _judge(self, rows: int) -> None:
        """Apply the goal task's rules to the control steps that the referee has not seen."""
        if len(self._referee.trials) and rows > self._judged:
            recorded = self._recorder.recorded(self._referee.trials, slice(self._judged, rows))
            for index, row, ending in self._referee.verdicts(self._judged, *recorded):
                if row + (self._endings[index] is not Ending.TIME) < self._rows[index]:
                    self._rows[index], self._endings[index] = row + 1, ending
            self._judged = rows

    def _regroup(self, running: Array, events: Mapping[int, Sequence[Hashable]]) -> None:
        """Fork the trials that part here, and then let their events happen."""
        sharing, earlier = self._sharing, self._sharing.simulated
        sources, self._running = sharing.regroup(running, events), running.sum()
        for leader in set(sources[forks := sources != sharing.simulated].tolist()):
            self._engine.fork(leader, sharing.simulated[forks & (sources == leader)])
        self._pilot.keep(np.searchsorted(earlier, sources))
        self._on_terrain: dict[Terrain, list[int]] = defaultdict(list)
        for place, index in enumerate(sharing.simulated.tolist()):
            if (terrain := self._trials[index].terrain).shapes:
                self._on_terrain[terrain].append(place)
            for event in events.get(index, ()):
                if isinstance(event, Switch):
                    self._pilot.switch(place, event)
                elif isinstance(event, Push):
                    self._push(index, event)
        self._gains = [(self._strength * gain)[sharing.place] for gain in (self._pilot.kp, self._pilot.kd)]

    def _as_led(self, state: State) -> State:
        """The engine's (trials, ...) states, with each follower's taken from its leader."""
        return state[self._sharing.leader] if self._sharing.has_followers else state

    def _control_step(self, row: int, running: Array) -> None:
        engine, simulated, place = self._engine, self._sharing.simulated, self._sharing.place
        own = slice(None) if len(simulated) == len(place) else simulated  # a slice copies nothing
        state = self._as_led(engine.state)
        command = self._operator.command(row, state)[own]
        readings = self._perception.read(row, state, running) if self._perception else {}
        seen = {name: reading[own] for name, reading in readings.items()}
        decision = self._pilot.decide(self._proprioception.read(row, simulated), command, seen)
        order = JointCommand(self._link.send(row, decision.target[place]), *self._gains)
        steps = engine.step(order, self._substeps, simulated[decision.valid])
        self._proprioception.record(self._as_led(steps.state[:, -self._proprioception.depth :]))
        self._recorder.record(row, state[own], command, decision, steps.of(own), place)
        reasons = {  # the last that applies is the one recorded
            Ending.ARRIVED: self._operator.arrived[own],
            Ending.FELL: self._has_fallen(engine.state[own], row + 1),
            Ending.INVALID_ACTION: ~decision.valid,
            Ending.DIVERGED: steps.diverged[own],
        }
        for ending, applies in reasons.items():
            for index in np.flatnonzero(applies[place] & running).tolist() if applies.any() else ():
                self._rows[index], self._endings[index] = row + 1, ending

    def _push(self, index: int, push: Push[float]) -> None:
        velocity = np.zeros((len(self._trials), 3))
        velocity[index] = push.velocity_w(self._engine.state.base_quat_w[index])
        self._engine.push(velocity)

    def _has_fallen(self, state: State, row: int) -> Array:
        """Of the simulated trials."""
        height = state.base_pos_w[:, 2].copy()
        for terrain, places in self._on_terrain.items():
            height[places] -= terrain.height(state.base_pos_w[places])
        meant_height, meant_tilt = self._standing_heights[self._sharing.simulated], 0.0
        if clip := self._clip:  # a crouch or a cartwheel that the clip asks for is no fall
            frame = clip.frame(row)
            meant_height = np.minimum(meant_height, clip.body_pos_w[frame, 0, 2])
            meant_tilt = float(frames.tilt(clip.body_quat_w[frame, 0]))
        too_low = height < FALLEN_HEIGHT * meant_height
        fallen: Array = too_low | (np.abs(frames.tilt(state.base_quat_w) - meant_tilt) > FALLEN_TILT)
        return fallen
