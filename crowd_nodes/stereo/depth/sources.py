"""Colour images with their depth, from two folders or from a bag."""

from __future__ import annotations

import dataclasses
import math
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.media.bags import BagSource, is_bag
from crowd_nodes.media.bags.address import split_address
from crowd_nodes.media.bags.topics import IMAGE_TYPES, info_topic, is_depth, is_rectified, stereo_topics
from crowd_nodes.media.sources import ImageSource
from crowd_nodes.media.streams import is_stream
from crowd_nodes.stereo.depth.images import message_to_depth, read_depth
from crowd_nodes.stereo.pairs.bag_extras import BagExtras
from crowd_nodes.stereo.pairs.frame import StereoFrame
from crowd_nodes.stereo.pairs.name_pairing import pair_by_name
from crowd_nodes.stereo.pairs.pairing import pair_frames
from crowd_nodes.stereo.pairs.sources import NamedImages, PairingSettings, StereoSource, open_pairs, open_side

if TYPE_CHECKING:
    from crowd_nodes.media.bags.reader import Bag

_ALIGNED = re.compile(r"aligned|registered|depth_to_|stereo/depth/image_rect")


def misalignment(colour_frame_id: str, depth_frame_id: str) -> str:
    """The fault of a depth image that was taken from another viewpoint than its colour image, or ""."""
    if colour_frame_id.strip("/") in ("", depth_frame_id.strip("/")) or not depth_frame_id:
        return ""
    return (
        f"the depth is in the frame {depth_frame_id} and the colour in {colour_frame_id}: "
        "take the driver's depth that is aligned to the colour image"
    )


def _with_depth(colour: Frame, depth_m: Array | None) -> StereoFrame:
    """A missing depth image is one with no depth in it."""
    depth_m = np.full(colour.image.shape[:2], np.nan, np.float32) if depth_m is None else depth_m
    return dataclasses.replace(StereoFrame.of(colour, None), depth=depth_m)


class _NamedDepth(NamedImages):
    def pairs(self) -> Iterator[StereoFrame]:
        for colour in self._parts[0].frames():
            path = self._rights[colour.index]
            yield _with_depth(colour, read_depth(path) if path else None)


class _DepthTopic(BagSource):
    """Its frames' images are depths. One that cannot be read is left out, unless it is the first."""

    def frames(self) -> Iterator[Frame]:
        for index, record in enumerate(self.bag.messages(self.topic)):
            try:
                yield Frame(message_to_depth(record.message, self.name), self._stamp_ns(record), index)
            except InputError as error:
                if not index:
                    raise
                self.note(f"depth images were skipped ({str(error).removeprefix(f'{self.name}: ')})")


class _BaggedDepth(StereoSource):
    def __init__(self, colour: BagSource, depth: _DepthTopic, max_skew_ns: int) -> None:
        super().__init__(colour, depth)
        self._colour, self._max_skew_ns = colour, max_skew_ns
        self.is_rectified = is_rectified(colour.topic)
        self.brings_calibration = bool(info_topic(colour.bag, colour.topic))
        if fault := misalignment(*(side.bag.first(side.topic).header.frame_id for side in (colour, depth))):
            raise InputError(f"{depth.name}: {fault}")

    def pairs(self) -> Iterator[StereoFrame]:
        extras = BagExtras(self._colour)
        for colour, depth in pair_frames(self._colour, self._parts[1], self._max_skew_ns):
            frame = _with_depth(colour, None if depth is None else depth.image)
            yield extras.added_to(dataclasses.replace(frame, skew_ns=(depth or colour).stamp_ns - colour.stamp_ns))


def _depth_topics(bag: Bag) -> list[str]:
    """Without the compressed twins of raw ones."""
    topics = [topic for topic in bag.topics_of(*IMAGE_TYPES) if is_depth(bag, topic)]
    return [topic for topic in topics if topic.rpartition("/")[0] not in topics]


def _open_bag(address: str) -> tuple[Bag, str]:
    from crowd_nodes.media.bags.reader import Bag

    path, topic = split_address(address)
    return Bag(path), topic


def _depth_topic(address: str) -> _DepthTopic:
    """The named topic, or the bag's only depth topic. One that says it is aligned goes before the others."""
    bag, topic = _open_bag(address)
    if not topic:
        topics = _depth_topics(bag)
        topic = bag.choose(list(filter(_ALIGNED.search, topics)) or topics, "depth")
    return _DepthTopic(bag.path, topic)


def _is_depth_cameras_bag(address: str) -> bool:
    if is_stream(address) or not is_bag(address):
        return False
    bag, topic = _open_bag(address)
    return not (topic or stereo_topics(bag)) and any(map(_ALIGNED.search, _depth_topics(bag)))


def open_cameras(left: str, right: str, depth: str, settings: PairingSettings, fps: float = math.nan) -> StereoSource:
    """A stereo pair, or a depth camera whose colour is `left`. A bag alone may hold either."""
    if not (right or depth) and _is_depth_cameras_bag(left):
        depth = left
    if not depth:
        return open_pairs(left, right, settings, fps)
    if right:
        raise InputError(f"{depth}: give the right camera or the depth, not both")
    colour = open_side(left, fps)
    if isinstance(colour, BagSource) and is_bag(depth):
        return _BaggedDepth(colour, _depth_topic(depth), settings.max_skew_ns)
    if isinstance(colour, ImageSource) and isinstance(depths := open_side(depth, fps), ImageSource):
        return _NamedDepth(pair_by_name(colour.paths, depths.paths), fps, f"{left} and {depth}")
    raise InputError(f"{left} and {depth}: colour and depth must both be image files, or both be in bags")
