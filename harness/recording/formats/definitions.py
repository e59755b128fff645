"""The definition of a topic's type: the bag's own, or else the user's, Unitree's or ROS's."""

import re
from functools import cache
from pathlib import Path

from rosbags.interfaces.typing import Typesdict
from rosbags.typesys import Stores, TypesysError, get_types_from_idl, get_types_from_msg, get_typestore

from harness.errors import SetupError
from harness.files import read_bytes
from harness.recording.formats.containers import Topic
from harness.recording.unitree import DEFINITIONS

MOST_BYTES = 1_000_000
_IDL_PART = re.compile(r"^=+\nIDL: .*\n", re.MULTILINE)


def definitions(topic: Topic, messages: Path | None) -> tuple[str, Typesdict]:
    """The type's full name, and it with all that it holds. Raises `ValueError` if it is unknown or malformed."""
    kind = topic.kind if "/msg/" in topic.kind else topic.kind.replace("/", "/msg/", 1)
    types = dict(get_typestore(Stores.EMPTY).fielddefs)
    try:
        if _IDL_PART.match(topic.definition):
            for part in filter(None, _IDL_PART.split(topic.definition)):
                types |= get_types_from_idl(part)
        elif topic.definition.strip():
            types |= get_types_from_msg(topic.definition, kind)
        else:
            types |= _well_known() | (_from_folder(messages) if messages else {})
    except TypesysError as error:
        raise ValueError(f"its definition does not parse: {error!s:.80}") from None
    if kind not in types:
        raise ValueError("the bag holds no definition of it. Name a folder of PACKAGE/msg/*.msg as `messages`")
    return kind, types


@cache
def _well_known() -> Typesdict:
    types = dict(get_typestore(Stores.ROS2_HUMBLE).fielddefs)
    for name, text in DEFINITIONS.items():
        types |= get_types_from_msg(text, name)
    return types


def _from_folder(folder: Path) -> Typesdict:
    types: Typesdict = {}
    for path in [*folder.glob("msg/*.msg"), *folder.glob("*/msg/*.msg")]:
        text = read_bytes(path, "message definition", MOST_BYTES).decode(errors="replace")
        types |= get_types_from_msg(text, f"{path.resolve().parents[1].name}/msg/{path.stem}")
    if not types:
        raise SetupError(f"messages: {folder} holds no PACKAGE/msg/NAME.msg.")
    return types
