"""A Dask scheduler and worker processes, started as users start them, that can reach nothing but loopback."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

HOST = "127.0.0.1"
PRIVATE = "only-on-the-client"
"""Those processes cannot open a file with this in its path, as if it were on another machine."""


class Loopback:
    def __init__(self, folder):
        self.folder, self._processes = folder, []
        self.scheduler = self._start("scheduler", "--port=0", "--scheduler-file=scheduler.json")
        self.address = until(lambda: json.loads((folder / "scheduler.json").read_text())["address"])

    def add_worker(self, *options, **environment):
        options = ["--no-nanny", "--nthreads=1", f"--local-directory={self.folder}", *options]
        return self._start("worker", self.address, *options, **environment)

    def _start(self, *arguments, **environment):
        command = [sys.executable, __file__, *arguments, f"--host={HOST}", "--no-dashboard"]
        command.append(f"--dashboard-address={HOST}:0")  # an HTTP server listens there even with no dashboard
        environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"} | environment
        with (self.folder / f"{len(self._processes)}.log").open("w") as log:
            self._processes.append(subprocess.Popen(command, cwd=self.folder, env=environment, stdout=log, stderr=log))
        return self._processes[-1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            process.wait()


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while True:
        try:
            if value := condition():
                return value
        except FileNotFoundError, json.JSONDecodeError:
            pass
        assert time.monotonic() < deadline
        time.sleep(0.02)


def _confine(event, arguments):
    if event in ("socket.bind", "socket.connect") and arguments[1][0] != HOST:
        raise SystemExit(f"{event} {arguments[1]} is not on loopback")
    if event == "open" and PRIVATE in str(arguments[0]):
        raise FileNotFoundError(arguments[0])


if __name__ == "__main__":
    sys.addaudithook(_confine)
    sys.path.remove(str(Path(__file__).parent))
    from dask.__main__ import main

    main()
