"""The raw messages of MCAP files, ROS 2 bags and ROS 1 bags."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mcap.exceptions import InvalidMagic
from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from rosbags import rosbag1, rosbag2

from harness.errors import SetupError

MOST_RECORD_BYTES = 1 << 30


@dataclass(frozen=True, eq=False)
class Topic:
    name: str
    kind: str
    """Its type, such as `sensor_msgs/msg/JointState`."""
    encoding: str
    """`cdr`, `ros1`, `json` or one that is not read."""
    definition: str


Raw = tuple[Topic, int, bytes]
"""With the time at which the recorder received it, in nanoseconds."""


def raw_messages(path: Path, notes: list[str]) -> Iterator[Raw]:
    """A recorder that crashes leaves no `metadata.yaml`, so a folder's files are read by themselves if need be."""
    files = [path]
    if path.is_dir():
        files = [*path.glob("*.mcap")] or ([path] if (path / "metadata.yaml").exists() else [*path.glob("*.db3")])
        if not files:
            raise SetupError("the folder is not a ROS 2 bag: it holds no .mcap or .db3 file.")
    for file in sorted(files, key=lambda file: [int(digits) for digits in re.findall(r"\d+", file.stem)]):
        try:
            yield from _from_mcap(file, notes) if file.suffix.lower() == ".mcap" else _from_rosbag(file)
        except InvalidMagic:
            raise SetupError(f"{file.name} is not an MCAP file.") from None
        except Exception as error:  # each container and each decompressor raises errors of its own
            advice = " `rosbag reindex` mends a bag whose recorder crashed." * (file.suffix == ".bag")
            raise SetupError(f"{file.name} is damaged or is no bag: {str(error).rstrip('.')}.{advice}") from None


def _from_mcap(path: Path, notes: list[str]) -> Iterator[Raw]:
    """From front to back, which needs none of the index that a crash leaves unwritten."""
    schemas: dict[int, Schema] = {}
    topics: dict[int, Topic] = {}
    latest: Raw | None = None
    count = 0
    with path.open("rb") as file:
        try:
            for record in StreamReader(file, validate_crcs=True, record_size_limit=MOST_RECORD_BYTES).records:
                if isinstance(record, Message):
                    if latest:  # outside a chunk, the last message of a cut file may lack its end
                        yield latest
                    latest, count = (topics[record.channel_id], record.log_time, record.data), count + 1
                elif isinstance(record, Schema):
                    schemas[record.id] = record
                elif isinstance(record, Channel) and record.id not in topics:
                    schema = schemas.get(record.schema_id)
                    kind, text = (schema.name, schema.data.decode(errors="replace")) if schema else ("", "")
                    topics[record.id] = Topic(record.topic, kind, record.message_encoding, text)
        except Exception:  # what the cut raises depends on where it falls
            if not count or file.read(1):
                raise
            notes.append(f"{path.name} was cut short, as by a crash. Its first {count - 1:,} messages are read.")
            return
    if latest:
        yield latest


def _from_rosbag(path: Path) -> Iterator[Raw]:
    is_ros1 = path.suffix.lower() == ".bag" and not path.is_dir()
    with rosbag1.Reader(path) if is_ros1 else rosbag2.Reader(path) as reader:
        encoding = "ros1" if is_ros1 else "cdr"
        topics = {each.id: Topic(each.topic, each.msgtype, encoding, each.msgdef.data) for each in reader.connections}
        for connection, time, data in reader.messages():
            yield topics[connection.id], time, data
