"""FFmpeg's pictures as BGR arrays, the way a player shows them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from crowd_nodes.common.frame import MAX_PIXELS, Array, check_image_size

DECODER_LIMITS = {"max_pixels": str(MAX_PIXELS)}
# Before version 19, PyAV refuses a file whose tags are not UTF-8 unless told otherwise.
_LENIENT_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}
_SQUARE_ENOUGH = 0.005


class Picture(NamedTuple):
    image: Array
    time_ns: int | None
    is_key: bool


def open_container(address: str, **arguments: Any) -> InputContainer:
    container: InputContainer = av.open(address, "r", **arguments, **_LENIENT_METADATA)
    return container


class Upright:
    """Gives one stream's pictures square pixels, and turns and mirrors them as its display matrix says."""

    def __init__(self, name: str, pixel_aspect: float = 1.0) -> None:
        self._name = name
        self._aspect = pixel_aspect if abs(pixel_aspect - 1) > _SQUARE_ENOUGH else 1.0
        self._reformatter = VideoReformatter()
        self._display: list[int] = []

    def image(self, picture: av.VideoFrame) -> Array:
        # Only ever stretched, so that no detail is lost.
        width, height = round(picture.width * max(self._aspect, 1)), round(picture.height / min(self._aspect, 1))
        check_image_size(width, height, self._name)
        image = self._reformatter.reformat(picture, width, height, "bgr24").to_ndarray()
        self._display = self._display or _display_matrix(picture)
        # The stored pixel (p, q) is shown at (a p + c q, b p + d q).
        a, b, c, d = self._display
        if abs(b) > abs(a):
            image, a, d = image.transpose(1, 0, 2), c, b
        return np.ascontiguousarray(image[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1])


def _display_matrix(picture: av.VideoFrame) -> list[int]:
    try:
        found = picture.side_data.get("DISPLAYMATRIX")
    except ValueError:  # PyAV lists no side data if one kind is newer than itself, as in a phone's stereo video
        cos, sin = [(1, 0), (0, 1), (-1, 0), (0, -1)][round(picture.rotation / 90) % 4]
        return [cos, -sin, sin, cos]
    return [1, 0, 0, 1] if found is None else list(np.frombuffer(bytes(found), np.int32)[[0, 1, 3, 4]].tolist())


def decode(
    stream: av.VideoStream, packets: Iterable[Any], name: str, on_damage: Callable[[], None]
) -> Iterator[Picture]:
    """Each picture with its presentation time. Packets that cannot be decoded are skipped."""
    stream.codec_context.options = dict(DECODER_LIMITS)
    upright = Upright(name, float(stream.sample_aspect_ratio or 1))
    for packet in packets:
        try:
            pictures = packet.decode()
        except av.FFmpegError:
            on_damage()
            continue
        for picture in pictures:
            if picture.is_corrupt:
                on_damage()
            timed = picture.pts is not None and stream.time_base is not None
            time_ns = round(picture.pts * stream.time_base * 10**9) if timed else None
            yield Picture(upright.image(picture), time_ns, picture.key_frame)
