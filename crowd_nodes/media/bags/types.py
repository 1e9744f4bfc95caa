"""The message types that bags are read and written with: the standard ones, and this package's."""

from __future__ import annotations

import functools
from pathlib import Path

from rosbags.interfaces import MessageDefinition, MessageDefinitionFormat
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

_PACKAGE = Path(__file__).resolve().parents[2]
# A SQLite bag from Humble holds no definitions, and these packages are not part of ROS itself.
_OTHER_PACKAGES = {
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": "std_msgs/Header header\nint32 width\nint32 height\n"
    "string encoding\nuint64 pts\nuint8 flags\nbool is_bigendian\nuint8[] data",
    "foxglove_msgs/msg/CompressedVideo": "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\n"
    "string format",
}


@functools.cache
def known_types() -> Typestore:
    """ROS 2's common interfaces and ours. Those that we use are the same from Humble on."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, definition in _OTHER_PACKAGES.items():
        store.register(get_types_from_msg(definition, name))
    definitions = sorted(_PACKAGE.glob("msg/*.msg")) or sorted(_PACKAGE.parent.glob("msg/*.msg"))
    for path in definitions:
        store.register(get_types_from_msg(path.read_text(encoding="utf-8"), f"crowd_nodes/msg/{path.stem}"))
    return store


@functools.lru_cache(maxsize=32)
def types_for(message_type: str, definition: MessageDefinition) -> Typestore:
    """The types as the bag defines them. SQLite bags from before Iron define none."""
    if definition.format != MessageDefinitionFormat.MSG or not definition.data:
        return known_types()
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(definition.data, message_type))
    return store
