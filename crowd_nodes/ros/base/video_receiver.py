"""A live topic of H.264, H.265, VP9 or AV1 packets as pictures."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from std_msgs.msg import Header

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.bags.topics import VIDEO_TYPES
from crowd_nodes.media.packets import PacketDecoder, video_decoder
from crowd_nodes.ros.base import workspace
from crowd_nodes.ros.base.subscriptions import Input, type_name
from crowd_nodes.ros.messages.conversions import VideoPicture

# Where image_transport's plugins publish each of VIDEO_TYPES.
_SUFFIXES = dict(zip(VIDEO_TYPES, ("ffmpeg", "foxglove"), strict=True))
_MAX_REORDERED = 64


def video_choices(topic: str) -> list[tuple[type, str]]:
    """Of the types that are installed: beside the image topic, or on the topic itself."""
    kinds = workspace.video_kinds()
    return [(kind, name) for kind in kinds for name in (f"{topic}/{_SUFFIXES[type_name(kind)]}", topic)]


def missing_package(node: Any, topic: str) -> str:
    """What to tell the user if the camera sends video of a type that is not installed."""
    installed = {type_name(kind) for kind in workspace.video_kinds()}
    for kind, suffix in _SUFFIXES.items():
        for name in () if kind in installed else (f"{topic}/{suffix}", topic):
            if any(each.topic_type == kind for each in node.get_publishers_info_by_topic(name)):
                return f"{name} carries video: install the ROS package {kind.partition('/')[0]}"
    return ""


def is_packet(message: Any) -> bool:
    """Some drivers send video as a CompressedImage."""
    return type_name(type(message)) in VIDEO_TYPES or bool(video_decoder(message))


class VideoReceiver:
    """Decodes every packet as it comes, because each builds on the last. Only the pictures may be dropped."""

    def __init__(self) -> None:
        self._decoder: PacketDecoder | None = None
        self._stream = ("", "")
        self._headers: dict[int, Header] = {}
        self._number = 0

    @property
    def is_waiting(self) -> bool:
        """Whether packets come, but no picture can until the next key frame."""
        return self._decoder is not None and not self._decoder.has_key_frame

    def pictures(self, message: Any, source: Input) -> Iterator[VideoPicture]:
        decoder = self._decoder_for(message, source.topic)
        self._number += 1
        if source.conflict or not source.is_unbroken:
            decoder.note_loss(self._number)
        if source.conflict:
            raise InputError(f"{source.topic}: {source.conflict}")
        header = getattr(message, "header", None) or Header(stamp=message.timestamp, frame_id=message.frame_id)
        self._headers[self._number] = header
        self._headers.pop(self._number - _MAX_REORDERED, None)
        for number, pixels in decoder.decode(bytes(message.data), self._number):
            if number in self._headers:
                yield VideoPicture(self._headers[number], pixels)

    def _decoder_for(self, message: Any, topic: str) -> PacketDecoder:
        if not (name := video_decoder(message)):
            raise InputError(f"{topic}: its video is none of H.264, H.265, VP9 and AV1")
        if self._decoder is None or self._stream != (name, topic):
            self._decoder, self._stream = PacketDecoder(name, topic), (name, topic)
        return self._decoder
