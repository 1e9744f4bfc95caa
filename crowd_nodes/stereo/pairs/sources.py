"""Stereo pairs from two inputs, from one that holds both pictures side by side, or from a bag of both cameras."""

from __future__ import annotations

import abc
import dataclasses
import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.settings import Settings, setting
from crowd_nodes.media.bags import BagSource, is_bag
from crowd_nodes.media.bags.address import split_address
from crowd_nodes.media.bags.topics import info_topic, is_rectified, stereo_topics
from crowd_nodes.media.bit_depth import BitDepth
from crowd_nodes.media.images import read_image
from crowd_nodes.media.source import Source
from crowd_nodes.media.sources import ImageSource, open_source
from crowd_nodes.media.streams import is_stream
from crowd_nodes.stereo.pairs.bag_extras import BagExtras
from crowd_nodes.stereo.pairs.frame import StereoFrame
from crowd_nodes.stereo.pairs.name_pairing import NamedPairs, matching_images, pair_by_name
from crowd_nodes.stereo.pairs.pairing import pair_frames

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PairingSettings(Settings):
    max_skew: float = setting(
        0.05, "The most seconds between the stamps of a pair. Half a frame period is the limit in any case.", 0, 1
    )

    @property
    def max_skew_ns(self) -> int:
        return round(self.max_skew * 1e9)


class StereoSource(Source):
    """A source whose frames are `StereoFrame`s. Every left image is given, even one whose right one is missing."""

    is_rectified = False
    brings_calibration = False

    def __init__(self, *parts: Source) -> None:
        self._parts = parts
        self._note = ""
        self.name = " and ".join(dict.fromkeys(part.name for part in parts))
        self.is_sequence, self.length, self.fps = parts[0].is_sequence, parts[0].length, parts[0].fps
        self.is_bag = parts[0].is_bag
        self.is_live = any(part.is_live for part in parts)

    @property
    def problem(self) -> str:  # type: ignore[override]
        return "; ".join(dict.fromkeys(filter(None, (*(part.problem for part in self._parts), self._note))))

    @abc.abstractmethod
    def pairs(self) -> Iterator[StereoFrame]:
        """Decode the pairs in the calling thread."""

    def frames(self) -> Iterator[StereoFrame]:
        for part in self._parts:
            part.closed = self.closed
        return (pair if self.is_sequence else dataclasses.replace(pair, is_still=True) for pair in self.pairs())

    def __iter__(self) -> Iterator[StereoFrame]:
        return cast("Iterator[StereoFrame]", super().__iter__())

    def close(self) -> None:
        super().close()
        for part in self._parts:
            part.close()

    def _warn(self, note: str) -> None:
        if not self._note:
            _log.warning(note)
        self._note = note


class NamedImages(StereoSource):
    def __init__(self, pairs: NamedPairs, fps: float, name: str) -> None:
        super().__init__(ImageSource(pairs.lefts, fps, name))
        self._rights = pairs.rights
        alone = [left for left, right in zip(pairs.lefts, pairs.rights, strict=True) if right is None]
        if unpaired := [*alone, *pairs.spare_rights]:
            self._warn(
                f"{name}: {len(alone)} left and {len(pairs.spare_rights)} right images have no partner, "
                f"such as {unpaired[0]}"
            )

    def pairs(self) -> Iterator[StereoFrame]:
        depth = BitDepth()
        for left in self._parts[0].frames():
            path = self._rights[left.index]
            try:
                right = read_image(path, depth if self.is_sequence else None) if path else None
            except InputError as error:
                right = None
                self._warn(f"{error}; its left image has no partner")
            yield StereoFrame(left.image, left.stamp_ns, left.index, left.name, right)


class _SideBySide(StereoSource):
    def pairs(self) -> Iterator[StereoFrame]:
        return (StereoFrame.side_by_side(frame, self.name) for frame in self._parts[0].frames())


class _Stamped(StereoSource):
    def __init__(self, left: Source, right: Source, max_skew_ns: int) -> None:
        super().__init__(left, right)
        self._max_skew_ns = max_skew_ns

    def pairs(self) -> Iterator[StereoFrame]:
        for left, right in pair_frames(self._parts[0], self._parts[1], self._max_skew_ns):
            if right is None and not self.is_live:
                self._warn(f"{self.name}: some left images have no right one near their stamp")
            yield StereoFrame.of(left, right)


class _Bagged(_Stamped):
    def __init__(self, left: BagSource, right: BagSource, max_skew_ns: int) -> None:
        super().__init__(left, right, max_skew_ns)
        self._sides = left, right
        self.is_rectified = is_rectified(left.topic)
        self.brings_calibration = all(info_topic(side.bag, side.topic) for side in self._sides)

    def pairs(self) -> Iterator[StereoFrame]:
        return map(BagExtras(*self._sides).added_to, super().pairs())


def open_pairs(left: str, right: str, settings: PairingSettings, fps: float = math.nan) -> StereoSource:
    """With no `right`, `left` is a bag of both cameras, or else shows both pictures side by side."""
    left, right = _with_topics(left, right)
    if not right:
        return _SideBySide(open_side(left, fps))
    first, second = open_side(left, fps), open_side(right, fps)
    if isinstance(first, ImageSource) and isinstance(second, ImageSource):
        return NamedImages(
            pair_by_name(first.paths, second.paths), fps, left if left == right else f"{left} and {right}"
        )
    if isinstance(first, BagSource) and isinstance(second, BagSource):
        return _Bagged(first, second, settings.max_skew_ns)
    if isinstance(first, ImageSource) or isinstance(second, ImageSource) or first.is_live != second.is_live:
        raise InputError(f"{first.name} and {second.name}: left and right must be the same kind of input")
    return _Stamped(first, second, settings.max_skew_ns)


def open_side(place: str, fps: float) -> Source:
    if "*" in place and not is_stream(place) and (paths := matching_images(place)):
        return ImageSource(paths, fps, place)
    return open_source(place, fps)


def _with_topics(left: str, right: str) -> tuple[str, str]:
    """If one bag is given for both cameras, and no topic, the addresses of the pair that it holds."""
    path, topic = split_address(left)
    if is_stream(left) or topic or right not in ("", left) or not is_bag(left):
        return left, right
    from crowd_nodes.media.bags.reader import Bag

    topics = stereo_topics(Bag(path))
    return (f"{path}#{topics[0]}", f"{path}#{topics[1]}") if topics else (left, right)
