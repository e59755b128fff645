"""DDS, confined to one interface, with only message types that are known to be safe."""

import socket
from dataclasses import dataclass
from functools import cache
from typing import Any
from weakref import WeakValueDictionary, finalize

import numpy as np
from cyclonedds.builtin import BuiltinDataReader, BuiltinTopicDcpsPublication
from cyclonedds.core import DDSException, InstanceState
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.idl import make_idl_struct, types
from cyclonedds.pub import DataWriter
from cyclonedds.qos import Policy, Qos
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

from harness.errors import SetupError, unknown
from harness.hardware.rigfile import Network

DEPTH = 64
SERVED = b"legged-harness simulator"
"""The user data of every writer of `harness rig serve`."""

CONFIG = """<CycloneDDS><Domain Id="any">{network}
<Compatibility><IgnoreTypeInformation>1.15</IgnoreTypeInformation></Compatibility>
</Domain></CycloneDDS>"""  # 1.15 is Fast DDS, whose type information Cyclone rejects
LOOPBACK = """<General><Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces>
<AllowMulticast>false</AllowMulticast></General>
<Discovery><ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>30</MaxAutoParticipantIndex>
<Peers><Peer Address="127.0.0.1"/></Peers></Discovery>"""
INTERFACE = """<General><Interfaces><NetworkInterface name="{name}"/></Interfaces></General>"""

# Every 8-bit field is `byte`. Cyclone 0.10.2, which Unitree's robots run, crashes on discovering a `uint8`.
PRIMITIVES = {
    "u1": types.byte,
    "i2": types.int16,
    "u2": types.uint16,
    "i4": types.int32,
    "u4": types.uint32,
    "f4": types.float32,
}

array: Any = types.array
sequence: Any = types.sequence
_domains: WeakValueDictionary[tuple[int, str], Domain] = WeakValueDictionary()


@dataclass(frozen=True)
class Kind:
    """A message type, and the minimal XTypes hash that it must have."""

    idl: Any
    hash: str

    def check(self) -> None:
        found = bytes(self.idl.__idl__.get_type_info().minimal.typeid_with_size.type_id.equivalence_hash).hex()
        if found != self.hash:
            raise SetupError(
                f"this cyclonedds describes {self.idl.__idl_typename__} with hash {found}, not {self.hash}. That "
                "can crash the robot's DDS, so nothing was opened. Install cyclonedds==11.1.1."
            )


def struct(typename: str, **fields: Any) -> Any:
    return make_idl_struct(typename.rpartition(".")[2], typename, fields)


def idl_of(layout: np.dtype[Any]) -> Any:
    """The IDL type of a C struct whose dtype holds its `typename` as metadata."""
    if layout.subdtype:
        return array[idl_of(layout.base), layout.shape[0]]
    if layout.names and layout.metadata:
        return _struct_of(layout.metadata["typename"], layout)
    return PRIMITIVES[layout.str[1:]]


@cache
def _struct_of(typename: str, layout: np.dtype[Any]) -> Any:
    return struct(typename, **{name: idl_of(layout[name]) for name in layout.names or ()})


class Raw:
    """A message that stays in its CDR bytes."""

    sample_info: Any

    def __init__(self, wire: bytes) -> None:
        self.wire = wire

    def serialize(self, **_: object) -> bytes:
        return self.wire

    @classmethod
    def deserialize(cls, wire: bytes) -> Raw:
        return cls(wire)

    deserialize_key = deserialize  # asked for when a writer leaves


def raw_kind(layout: np.dtype[Any], hash: str) -> Kind:
    """A type that skips the binding's codec, which alone is too slow for 500 Hz."""
    idl = idl_of(layout)
    return Kind(type(idl.__name__, (Raw,), {"__idl__": idl.__idl__, "__idl_typename__": idl.__idl_typename__}), hash)


class Bus:
    """One participant. It never hears itself, so whatever it reads is someone else's."""

    def __init__(self, network: Network, kinds: list[Kind], served: bool = False) -> None:
        for kind in kinds:
            kind.check()
        self._kinds, self._served = kinds, served
        domain = _domain(network)
        self._participant = DomainParticipant(network.domain)
        # It also runs before Python exits. Left to the interpreter's shutdown, deleting a domain can hang.
        self.close = finalize(self, _leave, self._participant, domain)
        self._publications = BuiltinDataReader(self._participant, BuiltinTopicDcpsPublication)
        self._publishers: dict[object, tuple[str, bool]] = {}
        self._topics: dict[str, Any] = {}

    def reader(self, topic: str, kind: Kind, depth: int = DEPTH) -> Any:
        """Best effort, which matches every writer."""
        qos = Qos(Policy.History.KeepLast(depth), Policy.IgnoreLocal.Participant)
        return DataReader(self._participant, self._topic(topic, kind), qos)

    def writer(self, topic: str, kind: Kind) -> Any:
        """Reliable, which matches every reader. It keeps only the last message, and so never waits for one."""
        qos = Qos(Policy.Userdata(SERVED)) if self._served else None
        return DataWriter(self._participant, self._topic(topic, kind), qos)

    def publishers(self, topic: str) -> list[bool]:
        """For each other writer of a topic, of whatever type, whether it is the harness's simulator."""
        while found := self._publications.take(DEPTH):
            for endpoint in found:
                info = endpoint.sample_info
                if info.instance_state != InstanceState.Alive:
                    self._publishers.pop(info.instance_handle, None)
                elif endpoint.participant_key != self._participant.guid:
                    self._publishers[info.instance_handle] = (
                        endpoint.topic_name,
                        Policy.Userdata(SERVED) in endpoint.qos,
                    )
        return [served for name, served in self._publishers.values() if name == topic]

    def _topic(self, name: str, kind: Kind) -> Any:
        if kind not in self._kinds:
            raise ValueError(f"the type of {name} was not checked")
        if name not in self._topics:
            self._topics[name] = Topic(self._participant, name, kind.idl)
        return self._topics[name]


def take(reader: Any) -> list[Any]:
    return [sample for sample in reader.take(DEPTH) if sample.sample_info.valid_data]


def _leave(participant: DomainParticipant, _domain: Domain) -> None:
    """The domain goes too, once no other participant holds it."""
    participant.__del__()  # the binding's only way to delete an entity now, with its children


def _domain(network: Network) -> Domain:
    """A process has each domain once. Our configuration replaces any in the environment."""
    interfaces = [name for _, name in socket.if_nameindex()]
    if network.interface and network.interface not in interfaces:
        raise SetupError(unknown("network interface", network.interface, interfaces))
    config = CONFIG.format(network=LOOPBACK if network.is_loopback else INTERFACE.format(name=network.interface))
    try:
        domain = _domains.get((network.domain, config)) or Domain(network.domain, config)
    except DDSException as error:
        where = network.interface or "loopback"
        raise SetupError(f"cannot open DDS domain {network.domain} on {where}. Is it up? {error}") from None
    _domains[network.domain, config] = domain
    return domain
