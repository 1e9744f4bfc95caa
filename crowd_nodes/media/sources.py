"""Opens whatever the user names: an image, a folder, a video, a bag, a camera or a stream."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Frame
from crowd_nodes.media.bags import BagSource, is_bag
from crowd_nodes.media.bit_depth import BitDepth
from crowd_nodes.media.images import IMAGE_SUFFIXES, list_images, read_image
from crowd_nodes.media.source import Source
from crowd_nodes.media.streams import StreamSource, is_stream
from crowd_nodes.media.video import VideoSource

_log = logging.getLogger(__name__)


class ImageSource(Source):
    """Image files. They are unrelated stills, stamped a second apart, unless `fps` makes them a sequence.

    An image that cannot be read is skipped and noted, and the others keep their numbers and stamps.
    """

    def __init__(self, paths: Sequence[Path], fps: float = math.nan, name: str = "") -> None:
        self.paths = list(paths)
        self.name = name
        self.fps = fps
        self.is_sequence = not math.isnan(fps)
        self.length = len(self.paths)
        self.period_ns = 1e9 / fps if self.is_sequence else 1e9

    def frames(self) -> Iterator[Frame]:
        depth = BitDepth() if self.is_sequence else None
        refusals: list[InputError] = []
        for index, path in enumerate(self.paths):
            try:
                image = read_image(path, depth)
            except InputError as error:
                refusals.append(error)
                if len(refusals) == len(self.paths):
                    raise refusals[0] from None
                self.problem = f"{len(refusals)} of {len(self.paths)} images were skipped, such as {refusals[0]}"
                _log.warning("%s; it is skipped", error)
                continue
            yield Frame(image, round(index * self.period_ns), index, path.name, is_still=not self.is_sequence)


def open_source(source: str | Path, fps: float = math.nan) -> Source:
    """`fps` makes images a sequence, and is a V4L2 camera's rate. `BAG#/topic` picks among a bag's image topics."""
    if not (math.isnan(fps) or 0 < fps < math.inf):
        raise InputError(f"fps must be above 0, not {fps:g}")
    if is_stream(str(source)):
        return StreamSource(str(source), fps)
    if is_bag(source):
        return BagSource(source)
    path = Path(source).expanduser()
    if not str(source) or not path.exists():
        raise InputError(f"{source or repr('')}: no such file or folder")
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{source}: the file is empty")
    if path.is_dir():
        if not (paths := list_images(path)):
            raise InputError(f"{source}: the folder holds no images ({', '.join(sorted(IMAGE_SUFFIXES))})")
        return ImageSource(paths, fps, str(source))
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return ImageSource([path], fps, str(source))
    return VideoSource(path)
