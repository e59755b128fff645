"""A cancelled CI job, or a cluster's time limit, ends the work as Ctrl-C does."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def sigterm_interrupts() -> Iterator[None]:
    with ExitStack() as restoring:
        if threading.current_thread() is threading.main_thread():
            previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
            restoring.callback(signal.signal, signal.SIGTERM, previous)
        yield
