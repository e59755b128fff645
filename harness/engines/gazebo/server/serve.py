"""Steps Gazebo worlds on request. It runs under Gazebo's own Python, where the harness is not installed.

Requests and replies are pickles of plain data, on the socket whose descriptor is the only argument.
"""

import ctypes
import fcntl
import os
import pickle
import select
import socket
import struct
import sys
from contextlib import suppress
from pathlib import Path
from threading import Thread

NEW_USER_AND_NETWORK_NAMESPACES = 0x10000000 | 0x40000000
SET_INTERFACE_FLAGS, INTERFACE_UP = 0x8914, 1

sys.path.append(str(Path(__file__).parents[2]))  # for drive.py


def isolate() -> None:
    """Where the system allows it, leave the machine's network. This must come before any thread starts."""
    if sys.platform == "linux" and _can_leave_the_network():
        _leave_the_network()
    with suppress(
        AttributeError, OSError
    ):  # threads hand over at every step, and cost a seventh less if none pre-empts
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    Thread(target=_end_with, args=(int(sys.argv[1]),), daemon=True).start()


def serve(worlds: object) -> None:
    stream = socket.socket(fileno=int(sys.argv[1])).makefile("rwb")
    with suppress(EOFError):
        while True:
            method, arguments = pickle.load(stream)
            pickle.dump(getattr(worlds, method)(*arguments), stream)
            stream.flush()
    os._exit(0)


def _leave_the_network() -> None:
    """Move to a network that has nothing but a loopback interface of its own."""
    if ctypes.CDLL(None).unshare(NEW_USER_AND_NETWORK_NAMESPACES):
        raise OSError("the kernel allows no namespace")
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", INTERFACE_UP))


def _can_leave_the_network() -> bool:
    """Try in a child, because some kernels allow the move but then no loopback, and there is no way back."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    with suppress(OSError):
        _leave_the_network()
        os._exit(0)
    os._exit(1)


def _end_with(harness: int) -> None:
    """However the harness ends, its end of the socket closes."""
    watch = select.poll()
    watch.register(harness, select.POLLHUP)
    watch.poll()
    os._exit(0)


if __name__ == "__main__":
    sys.tracebacklimit = 0  # the harness quotes the start of the log
    isolate()
    from worlds import Worlds  # type: ignore[import-not-found]

    serve(Worlds())
