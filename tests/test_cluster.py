"""Trials on a real Dask scheduler, with worker processes that cannot read this process's files."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import onnx
import pytest
from loopback import HOST, PRIVATE, Loopback, until
from optional import imported
from peers import own_network
from seeing import write_seer
from toys import write_policy

import harness
from harness import Pool, load_run, load_subject, run_trials
from harness.cli import main
from harness.errors import SetupError
from harness.execution.choice import executor_for
from harness.execution.executor import Job, Result
from harness.resources import DEMO_POLICY
from harness.results import open_run
from harness.scenario import Push, Scenario, Switch, Uniform, Walk

dask, distributed = imported("dask"), imported("distributed")
ROOT = Path(__file__).parents[1]
SHORT = Scenario(Walk(0.3), seconds=0.4, friction=Uniform(0.5, 1), events=[Push(0.1, (0.1, 0))])
SUITE = """
from harness.metrics import peak_tilt, upright
from harness.suite import Uniform, Walk, scenario

@scenario(Walk(0.3), seconds=0.5, friction=Uniform(0.5, 1), trials=3)
def test_walks(trials):
    trials.report(peak_tilt)
    assert trials.rate(upright) >= 0.8
"""
OWN_TERM = """
import os, pathlib, time

def rate(inputs, gain=1.0):
    if "DASK_TEST_HOLD" in os.environ and inputs.time[0] > 0.1:
        pathlib.Path(os.environ["DASK_TEST_HOLD"]).touch()
        time.sleep(600)
    return gain * inputs.state.qvel[:, 3:6]
"""


def count_fetches(dask_scheduler):
    get, dask_scheduler.fetches = dask_scheduler.handlers["publish_get"], []

    def counted(**message):
        dask_scheduler.fetches.append(message)
        return get(**message)

    dask_scheduler.handlers["publish_get"] = counted


@pytest.fixture(scope="module", autouse=True)
def _send_helpers_by_value():
    imported("cloudpickle").register_pickle_by_value(sys.modules[__name__])


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Loopback(tmp_path_factory.mktemp("cluster")) as started:
        started.add_worker(), started.add_worker()
        with distributed.Client(started.address, set_as_default=False) as started.client:
            started.client.wait_for_workers(2, timeout=60)
            started.client.run_on_scheduler(count_fetches)  # a scheduler keeps the handler that it first used
            yield started


@pytest.fixture
def extra_worker(cluster):
    """Adds a worker to the cluster for one test."""
    added = []

    def add(*options, **environment):
        added.append(cluster.add_worker(*options, **environment))
        cluster.client.wait_for_workers(3, timeout=60)
        return added[0]

    yield add
    added[0].kill()
    until(lambda: len(cluster.client.nthreads()) == 2)


@pytest.fixture
def home(tmp_path):
    (folder := tmp_path / PRIVATE).mkdir()
    return folder


@pytest.fixture
def walker(home):
    for name in ("walker.onnx", "walker.yaml", "stander.onnx", "stander.yaml"):
        shutil.copy(DEMO_POLICY.with_name(name), home)
    return load_subject(home / "walker.onnx")


@pytest.fixture
def toy(home):
    """It has a term of its own, and an encoder."""
    policy = write_policy(home / "toy.onnx")
    write_policy(home / "encoder.onnx", gain=0.3)
    (home / "terms.py").write_text(OWN_TERM)
    terms = "[command, joint_position, {term: 'terms.py:rate', gain: 2}]"
    contract = policy.with_suffix(".yaml").read_text()
    contract = contract.replace("joint_position, angular_velocity", "encoder_output, 'terms.py:rate'")
    policy.with_suffix(".yaml").write_text(
        f"{contract}encoder: {{file: encoder.onnx, observation: {{terms: {terms}}}}}"
    )
    return load_subject(policy, policy.with_suffix(".yaml"))


@pytest.fixture
def impatient():
    with dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
        yield


def batches_run(cluster):
    return cluster.client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)


def submitted(executor, subject, count):
    results = [Result() for _ in range(count)]
    for trial, result in zip(SHORT.trials(count), results, strict=True):
        executor.submit(Job(subject, "mujoco", [trial]), result)
    return results


def assert_same(ours, theirs):
    def bits(trace):
        seen = {sensor: trace.seen(sensor) for sensor in trace.readings}
        return {name: values.tobytes() for name, values in {**trace.channels, **seen}.items()}

    for one, other in zip(ours, theirs, strict=True):
        assert (one.info, bits(one)) == (other.info, bits(other))


def test_traces_are_the_pools_bit_for_bit(cluster, walker, toy, home):
    """With a companion, an encoder, a file of terms and sensors, none of which a worker can open."""
    seer = load_subject(write_seer(home / "seer.onnx"))
    switching = Scenario(Walk(0.3), seconds=0.4, events=[Switch(0.2, "companion")])
    with executor_for(None, cluster.address) as remote, Pool(1) as local:
        assert remote.workers == 2
        for subject, engine in [(walker, "mujoco"), (walker, "pybullet"), (toy, "mujoco"), (seer, "mujoco")]:
            trials = [*SHORT.trials(3), *switching.trials(2 * (subject is walker))]
            assert_same(run_trials(subject, trials, engine, remote), run_trials(subject, trials, engine, local))


def test_workers_cannot_open_the_clients_files(cluster, toy):
    with pytest.raises(FileNotFoundError):
        cluster.client.run(toy.network.path.read_bytes)


def test_a_policy_goes_to_each_worker_once_and_a_robot_once_for_a_sweep(cluster, walker, home):
    from harness.execution.packing import Packer
    from harness.execution.remote import fetch_part

    def fetches(subject):
        with executor_for(None, cluster.address) as executor:
            assert all(result.result(60) for result in submitted(executor, subject, 24))
        return len(cluster.client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.fetches))

    cluster.client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.fetches.clear())
    cluster.client.run(lambda: fetch_part.cache_clear())
    assert fetches(walker) == 2 * len(["policy", "companion", "robot"])
    model = onnx.load(home / "walker.onnx")
    model.doc_string = "another checkpoint"
    onnx.save(model, home / "walker.onnx")
    assert fetches(load_subject(home / "walker.onnx")) == 2 * len(["policy", "companion", "robot", "checkpoint"])
    assert len(Packer().pack(Job(walker, "mujoco", SHORT.trials(1)))) < len(walker.network.graph) / 5
    assert not cluster.client.list_datasets()


def test_killing_a_worker_loses_no_trial(cluster, extra_worker, toy, tmp_path):
    victim = extra_worker(DASK_TEST_HOLD=str(tmp_path / "running"))
    with executor_for(None, cluster.address) as executor:
        results = submitted(executor, toy, 12)
        until((tmp_path / "running").exists)
        assert not all(result.done() for result in results)
        victim.kill()
        traces = [trace for result in results for trace in result.result(60)]
    assert_same(traces, run_trials(toy, SHORT.trials(12), jobs=1))


def test_a_batch_that_keeps_killing_workers_is_an_error(cluster, extra_worker, toy, tmp_path):
    def allow(deaths):
        cluster.client.run_on_scheduler(lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", deaths))

    victim = extra_worker(DASK_TEST_HOLD=str(tmp_path / "running"))
    with executor_for(None, cluster.address) as executor:
        results = submitted(executor, toy, 12)
        until((tmp_path / "running").exists)
        allow(0), victim.kill()
        errors = {repr(result.exception(60)) for result in results}
        allow(3)
    assert errors == {"None", "SimulationError('every worker that ran it died, 1 in all.')"}


def test_a_missing_extra_gives_its_install_command(monkeypatch):
    monkeypatch.delitem(sys.modules, "harness.execution.cluster", raising=False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(SetupError, match=r"pip install 'legged-harness\[cluster\]'"):
        executor_for(None, f"tcp://{HOST}:1")


def test_a_worker_with_other_code_or_versions_is_refused_even_if_it_joins_late(cluster, extra_worker, toy, tmp_path):
    other = shutil.copytree(Path(harness.__file__).parent, tmp_path / "harness")
    (other / "frames.py").write_text((other / "frames.py").read_text() + "\n# another commit")
    (tmp_path / "mujoco_core-0.1.dist-info").mkdir()
    (tmp_path / "mujoco_core-0.1.dist-info" / "METADATA").write_text("Name: mujoco-core\nVersion: 0.1")
    refusal = r"worker at tcp.* is refused: it has harness code \w+, not \w+; mujoco-core 0.1, not"
    with executor_for(None, cluster.address) as executor:
        extra_worker(PYTHONPATH=str(tmp_path))
        errors = [error for result in submitted(executor, toy, 12) if (error := result.exception(60))]
    with pytest.raises(SetupError, match=refusal):
        raise errors[0]
    with pytest.raises(SetupError, match=refusal):
        executor_for(None, cluster.address)


def test_a_worker_without_the_harness_is_refused(cluster, extra_worker, tmp_path):
    (tmp_path / "harness.py").touch()
    extra_worker(PYTHONPATH=str(tmp_path))
    with pytest.raises(SetupError, match=r"worker at .* lacks this release"):
        executor_for(None, cluster.address)


def test_a_worker_with_threads_is_refused(cluster, extra_worker):
    extra_worker("--nthreads=2")
    with pytest.raises(SetupError, match="--nthreads 1"):
        executor_for(None, cluster.address)


def test_a_jobs_error_is_its_own(cluster, toy):
    class Broken(Job):
        def run(self):
            raise ZeroDivisionError

    with executor_for(None, cluster.address) as executor:
        executor.submit(Broken(toy, "mujoco", []), result := Result())
        assert isinstance(result.exception(60), ZeroDivisionError)
        assert submitted(executor, toy, 1)[0].result(60)


@pytest.mark.parametrize("listens", [False, True])
def test_no_scheduler_is_bad_setup(impatient, capsys, listens):
    with socket.socket() as ours:
        ours.bind((HOST, 0))
        if listens:
            ours.listen()
        address = f"tcp://{HOST}:{ours.getsockname()[1]}"
        assert main(["rollout", f"--policy={DEMO_POLICY}", f"--scheduler={address}"]) == 4
    assert f"no Dask scheduler answers at {address}" in capsys.readouterr().err


def test_a_bad_address_is_bad_setup():
    with pytest.raises(SetupError, match=r"cannot be used: .*port"):
        executor_for(None, HOST)


def test_a_cluster_that_is_empty_or_lost_gives_an_error(impatient, toy, tmp_path):
    with Loopback(tmp_path) as own:
        with pytest.raises(SetupError, match="has had no worker for 1 s"):
            executor_for(None, own.address)
        worker = own.add_worker(DASK_TEST_HOLD=str(tmp_path / "running"))
        with dask.config.set({"distributed.comm.timeouts.connect": "60s"}):
            patient = executor_for(None, own.address)
        with patient, executor_for(None, own.address) as first, executor_for(None, own.address) as second:
            [held] = submitted(first, toy, 1)
            until((tmp_path / "running").exists)
            worker.kill()
            assert "has had no worker" in str(held.exception(60))
            assert "has had no worker" in str(submitted(first, toy, 1)[0].exception(60))
            own.scheduler.send_signal(signal.SIGSTOP)
            assert "no Dask scheduler answers" in str(submitted(second, toy, 1)[0].exception(60))
            [queued] = submitted(patient, toy, 1)
            own.scheduler.kill()
            assert "no Dask scheduler answers" in str(queued.exception(30))


def test_the_suite_gives_the_same_run(cluster, walker, home):
    (home / "test_own.py").write_text(SUITE)
    (home / "pytest.ini").write_text(f"[pytest]\nharness_scheduler = {cluster.address}")
    runs, tasks = [], [batches_run(cluster)]
    for name, options in {"remote": [], "local": ["--harness-scheduler=", "--harness-jobs=1"]}.items():
        command = [sys.executable, "-m", "pytest", "--policy=walker.onnx", f"--harness-report={name}", *options]
        subprocess.run(command, cwd=home, check=True)
        runs.append(open_run(home / name))
        tasks.append(batches_run(cluster))
    assert tasks[0] < tasks[1] == tasks[2]
    remote, local = (run.read().tests for run in runs)
    assert [(t.outcome, t.measurements) for t in remote] == [(t.outcome, t.measurements) for t in local]
    assert_same(*([run.trace(path.stem) for path in sorted(runs[1].traces.iterdir())] for run in runs))


@pytest.mark.parametrize(
    "command",
    [
        ["margins", "--axis=payload", "--trials=8"],
        ["audit", "test_own.py", "--kind=frame", "--kind=action scale"],
        ["falsify", "--examples=4"],
        ["rollout", "--seconds=0.5", "--trials=3"],
    ],
    ids=lambda command: command[0],
)
def test_a_command_gives_the_same_answer(cluster, home, command):
    policy = write_policy(home / "toy.onnx")
    (home / "test_own.py").write_text(SUITE)

    def answer(option):
        arguments = [sys.executable, "-m", "harness.cli", *command, f"--policy={policy}", "--json", option]
        done = subprocess.run(arguments, cwd=home, capture_output=True, text=True)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)

    before = batches_run(cluster)
    assert answer(f"--scheduler={cluster.address}") == answer("--jobs=1")
    assert batches_run(cluster) > before


def test_the_slurm_example_gates_a_checkpoint(tmp_path):
    imported("dask_jobqueue")
    [script] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "cluster.md").read_text(), re.DOTALL)
    for old, new in {'"ib0"': '"lo"', "=16": "=1", "(16)": "(1)", "jobs=2": "jobs=1"}.items():
        assert old in script
        script = script.replace(old, new)
    for name in ("scenarios", "checkpoints", "bin"):
        (tmp_path / name).mkdir()
    write_policy(tmp_path / "checkpoints" / "toy.onnx")
    (tmp_path / "scenarios" / "test_own.py").write_text(SUITE)
    submit = 'cp "$1" job.sh; setsid bash job.sh >job.log 2>&1 & echo "Submitted batch job $!"'
    for name, text in {"sbatch": submit, "scancel": 'kill -KILL -- "-$1"'}.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/bash\n{text}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    given = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}", "PYTEST_ADDOPTS": "--engine=mujoco --harness-trials=2"}
    with own_network():
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | given, check=True, timeout=120)
    [test] = load_run(tmp_path / "reports" / "toy").tests
    assert [trial.ended_early for trial in test.trials] == [False, False]
    assert "#SBATCH -p cpu" in (tmp_path / "job.sh").read_text()
