"""The worlds that the harness has loaded, each in a transport partition of its own."""

import os
from queue import SimpleQueue
from typing import Any
from uuid import uuid4

from gz import common, sim, transport  # type: ignore[import-not-found]
from trial import Trial  # type: ignore[import-not-found]

ERRORS_ONLY = 1


def _listen(topic: str, kind: str) -> tuple[Any, SimpleQueue[bytes]]:
    """Start a new partition, which the next world joins. Messages on a topic are queued while the node lives."""
    os.environ["GZ_PARTITION"] = f"harness-{uuid4().hex}"
    node, queue = transport.Node(), SimpleQueue[bytes]()
    node.subscribe_raw(topic, lambda message, _: queue.put(message), kind, transport.SubscribeOptions())
    return node, queue


class Worlds:
    """The methods that the harness calls."""

    def __init__(self) -> None:
        common.set_verbosity(ERRORS_ONLY)
        self._trials: dict[int, tuple[Trial, Any, SimpleQueue[bytes]]] = {}

    def start(self, empty_world: str) -> None:
        self._node, self._ticks = _listen("/clock", "gz.msgs.Clock")
        settings = sim.ServerConfig()
        settings.set_sdf_file(empty_world)
        self._marker = sim.Server(settings)
        self._await_messages()

    def _await_messages(self) -> None:
        """Contacts come only as messages, and none comes if there is no contact.

        One thread delivers all of a process's messages in order, so they are in once a later one is.
        """
        self._marker.run(True, 1, False)
        self._ticks.get()

    def load(self, key: int, *arguments: Any) -> None:
        node, messages = _listen("/contacts", "gz.msgs.Contacts")
        self._trials[key] = Trial(*arguments), node, messages

    def advance(self, key: int, *arguments: Any) -> tuple[Any, ...]:
        """The motors' torques, the state after each step, and the contact forces."""
        trial, _, messages = self._trials[key]
        motor, after = trial.advance(*arguments)
        self._await_messages()
        return motor, after, trial.contact_forces([messages.get() for _ in range(messages.qsize())])

    def link_poses(self, key: int) -> Any:
        return self._trials[key][0].link_poses()

    def unload(self, key: int) -> None:
        self._trials.pop(key)[0].close()
