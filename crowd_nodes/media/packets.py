"""Video that comes as one packet a message: ffmpeg_image_transport, Foxglove's CompressedVideo, and the like."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

import av

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.media.decoding import DECODER_LIMITS, Upright

# A message may name the codec, or the encoder: `libx264`, `hevc_nvenc`, `h264;yuv420p;bgr8;bgr8`.
_DECODERS = {"h264": "[hx]\\.?264", "hevc": "[hx]\\.?265|hevc", "vp9": "vp9", "libdav1d": "av1"}


def video_decoder(message: Any) -> str:
    """The decoder for a message that holds a packet of video, or "" for a whole image."""
    named = getattr(message, "format", None) or getattr(message, "encoding", "")
    return next((name for name, spelling in _DECODERS.items() if re.search(spelling, named, re.IGNORECASE)), "")


class PacketDecoder:
    """Takes every packet of one topic, in order. Pictures start at the first key frame, and may come late."""

    def __init__(self, decoder: str, name: str) -> None:
        try:
            self._context: Any = av.CodecContext.create(decoder, "r")
        except ValueError:
            raise InputError(f"{name}: this build of PyAV has no {decoder} decoder") from None
        self._context.options = dict(DECODER_LIMITS)
        self._upright = Upright(name)
        self.has_key_frame = False
        self._lost_before = 0

    def note_loss(self, number: int) -> None:
        """Packets are missing before this one. A decoder would hide that, and paint people where they no longer are."""
        self.has_key_frame, self._lost_before = False, number

    def pictures(self, data: bytes | None, number: int = 0) -> Iterator[tuple[int, Array]]:
        """The BGR pictures that are ready, each with the number of its own packet. None asks for the last ones."""
        return ((own_number, pixels()) for own_number, pixels in self.decode(data, number))

    def decode(self, data: bytes | None, number: int) -> Iterator[tuple[int, Callable[[], Array]]]:
        """Like `pictures`, but each is only converted to BGR when it is called for."""
        packet = None if data is None else av.Packet(data)
        if packet is not None:
            if not packet.size:  # would end the stream
                return
            packet.pts = number
        try:
            pictures = self._context.decode(packet)
        except av.FFmpegError:
            return
        for picture in pictures:
            if picture.pts is None:
                continue
            # Without their key frame, some decoders paint the motion on grey.
            self.has_key_frame |= picture.key_frame and picture.pts >= self._lost_before
            if self.has_key_frame and not picture.is_corrupt:
                yield picture.pts, functools.partial(self._upright.image, picture)
