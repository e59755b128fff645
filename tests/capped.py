"""Run `harness` and `pytest` under a cap on memory and time, each in a fork of a process that did the imports."""

import json
import os
import resource
import signal
import subprocess
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from tempfile import TemporaryFile

MORE_MEMORY, CPU_SECONDS, WALL_SECONDS = 2 << 30, 15, 120
"""The clock's cap catches a wait that uses no CPU, and is long enough for a busy machine."""
IMPORTED = (
    "pytest",
    "onnx",
    "harness.analysis.lint",
    "harness.plugin.gate",
    "harness.report.page",
    "harness.recording",
)


@dataclass(frozen=True)
class Done:
    code: int
    output: str

    @property
    def is_clean(self):
        """It ended by itself, and said what it had to say in a few words."""
        has_crashed = "Traceback" in self.output or "INTERNALERROR" in self.output or "MemoryError" in self.output
        return self.code in (0, 1, 4) and not has_crashed and len(self.output) < 20_000


class Capped:
    def __init__(self):
        environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._server = subprocess.Popen([sys.executable, __file__], env=environment, text=True, **pipes)

    def __call__(self, folder, command):
        print(json.dumps([str(folder), command.split()]), file=self._server.stdin, flush=True)
        return Done(*json.loads(self._server.stdout.readline()))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.communicate()


def _run(folder, command, output):
    os.setsid()
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    os.chdir(folder)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0), os.dup2(output, 1), os.dup2(output, 2)
    with open("/proc/self/statm") as sizes:  # noqa: PTH123
        memory = int(sizes.read().split()[0]) * resource.getpagesize() + MORE_MEMORY
    for limit, most in {resource.RLIMIT_AS: memory, resource.RLIMIT_CPU: CPU_SECONDS, resource.RLIMIT_CORE: 0}.items():
        resource.setrlimit(limit, (most, most))
    try:
        return import_module({"harness": "harness.cli", "pytest": "pytest"}[command[0]]).main(command[1:])
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()


def _serve():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
    for name in IMPORTED:
        import_module(name)
    for line in sys.stdin:
        with TemporaryFile() as output:
            if not (child := os.fork()):
                os._exit(_run(*json.loads(line), output.fileno()))
            signal.sigtimedwait([signal.SIGCHLD], WALL_SECONDS)
            with suppress(ProcessLookupError):
                os.killpg(child, signal.SIGKILL)
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            signal.sigtimedwait([signal.SIGCHLD], 0)  # of a child that had to be killed
            output.seek(0)
            print(json.dumps([code, output.read(100_000).decode(errors="replace")]), flush=True)


if __name__ == "__main__":
    _serve()
