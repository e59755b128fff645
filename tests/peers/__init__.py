"""Robots that share no code with the harness, and a network on which they can reach nothing else."""

import ctypes
import fcntl
import os
import shutil
import socket
import struct
import subprocess
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent
CLONE_NEWNET, SET_FLAGS, UP = 0x40000000, 0x8914, 0x1
LOOPBACK_ONLY = """<General><Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces>
<AllowMulticast>false</AllowMulticast></General>
<Discovery><ParticipantIndex>auto</ParticipantIndex><Peers><Peer Address="127.0.0.1"/></Peers></Discovery>"""


@contextmanager
def own_network():
    """Where the system allows it, this thread and all that it starts have a loopback of their own, and no more."""
    libc, namespace = ctypes.CDLL(None), Path("/proc/thread-self/ns/net")
    if not namespace.exists():
        yield
        return
    with namespace.open("rb") as before:
        if is_alone := libc.unshare(CLONE_NEWNET) == 0:
            with socket.socket() as handle:
                fcntl.ioctl(handle, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
        try:
            yield
        finally:
            if is_alone:
                libc.setns(before.fileno(), CLONE_NEWNET)


def build(name, folder):
    """Compile `hg`, `go`, `ros2` or `shared_memory`, and return the program."""
    if name in ("hg", "go"):
        unitree = ["cc", "-O1", f"-DFAMILY={name}", "-I.", HERE / "unitree.c", "unitree.c", "-lddsc"]
        idlc = shutil.which("idlc", path=os.defpath) or "idlc"  # the system's: the Python binding brings another
        steps = [[idlc, HERE / "unitree.idl"], [*unitree, "-o", name]]
    else:
        libraries = ["-lfastrtps", "-lfastcdr"] if name == "ros2" else [f"-I{HERE.parents[1] / 'fixtures/rigs'}", "-lz"]
        steps = [["c++", HERE / f"{name}.cpp", *libraries, "-o", name]]
    for step in steps:
        subprocess.run(step, cwd=folder, check=True, capture_output=True, timeout=300)
    return folder / name


class Peer:
    def __init__(self, *command):
        environment = os.environ | {"CYCLONEDDS_URI": LOOPBACK_ONLY}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(list(map(str, command)), env=environment, **pipes)

    def finish(self):
        """How many sound and unsound messages it got. It must not have crashed."""
        output, _ = self._process.communicate(timeout=30)
        assert self._process.returncode == 0
        return tuple(map(int, output.split()))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._process:
            self._process.kill()
