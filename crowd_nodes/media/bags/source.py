"""One image topic of a bag as frames."""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.media.bags.address import split_address
from crowd_nodes.media.bags.topics import POSE_TYPES, VIDEO_TYPES, frame_details_topic, picture_topic
from crowd_nodes.media.bit_depth import BitDepth
from crowd_nodes.media.encodings import message_to_bgr
from crowd_nodes.media.packets import PacketDecoder, video_decoder
from crowd_nodes.media.source import Source

if TYPE_CHECKING:
    from crowd_nodes.media.bags.poses import BagPoses
    from crowd_nodes.media.bags.reader import Record

_SAMPLED_FRAMES = 6


class BagSource(Source):
    """Frames keep their headers' stamps. If those stand still, the times at which they were logged serve."""

    is_bag = True

    def __init__(self, address: str | Path, topic: str = "") -> None:
        from crowd_nodes.media.bags.reader import Bag

        path, wanted = split_address(address)
        self.bag = Bag(path)
        self.topic = picture_topic(self.bag, topic or wanted)
        self.name = f"{path}#{self.topic}"
        self.length = self.bag.topics[self.topic].count
        records = list(itertools.islice(self.bag.messages(self.topic), _SAMPLED_FRAMES))
        self._decoder = video_decoder(records[0].message) if records else ""
        if records and not self._decoder and self.bag.topics[self.topic].message_type in VIDEO_TYPES:
            raise InputError(f"{self.name}: its video is none of H.264, H.265, VP9 and AV1")
        times_ns = [(record.stamp_ns, record.time_ns) for record in records]
        self._stamps_stand_still = len(times_ns) > 1 and len({stamp_ns for stamp_ns, _ in times_ns}) == 1
        clock_ns = [time_ns if self._stamps_stand_still else stamp_ns for stamp_ns, time_ns in times_ns]
        self.first_stamp_ns = clock_ns[0] if clock_ns else 0
        self.frame_id = str(getattr(records[0].message, "header", records[0].message).frame_id) if records else ""
        if intervals_ns := [after - before for before, after in itertools.pairwise(clock_ns) if after > before]:
            self.fps = min(1e9 / statistics.median(intervals_ns), 1000.0)
        if self._stamps_stand_still:
            self.bag.note(f"the stamps on {self.topic} stand still, so the times of recording are used")
        self.is_sequence = not any(details.message.is_still for details in itertools.islice(self._details(), 1))
        self.problem = self.bag.problem

    def frames(self) -> Iterator[Frame]:
        unread = self._details()
        details, sequence = next(unread, None), None
        for index, stamp_ns, image in self._video() if self._decoder else self._images():
            self.problem = self.bag.problem
            previous = sequence
            while details and details.stamp_ns <= stamp_ns:
                sequence, details = details.message.sequence, next(unread, None)
            restarts = sequence != previous
            yield Frame(image, stamp_ns, index, self.bag.path.name, is_still=not self.is_sequence, restarts=restarts)
        self.problem = self.bag.problem

    def _details(self) -> Iterator[Record]:
        topic = frame_details_topic(self.topic)
        return self.bag.messages(topic) if topic in self.bag.topics_of("crowd_nodes/msg/FrameDetails") else iter(())

    def _images(self) -> Iterator[tuple[int, int, Array]]:
        refusal: InputError | None = None
        depth, decoded = BitDepth(), 0
        for index, record in enumerate(self.bag.messages(self.topic)):
            try:
                image = message_to_bgr(record.message, self.name, depth=depth)
            except InputError as error:
                if refusal is None and decoded:
                    self._note_refusal(error)
                refusal = refusal or error
                continue
            if refusal and not decoded:
                self._note_refusal(refusal)
            decoded += 1
            yield index, self._stamp_ns(record), image
        if not decoded:
            raise refusal or InputError(f"{self.name}: no image can be read")

    def _video(self) -> Iterator[tuple[int, int, Array]]:
        decoder = PacketDecoder(self._decoder, self.name)
        stamps_ns: list[int] = []
        decoded = 0
        for record in itertools.chain(self.bag.messages(self.topic), [None]):
            data = None if record is None else bytes(record.message.data)
            stamps_ns += [] if record is None else [self._stamp_ns(record)]
            for index, image in decoder.pictures(data, len(stamps_ns) - 1):
                decoded += 1
                yield index, stamps_ns[index], image
        if not decoded:
            raise InputError(f"{self.name}: its video has no key frame that can be decoded")
        if lost := len(stamps_ns) - decoded:
            self.bag.note(f"{lost} packets on {self.topic} came before the first key frame, or are damaged")

    def stamps_ns(self) -> list[int]:
        """Every frame's stamp, by its index, without decoding any."""
        return [self._stamp_ns(record) for record in self.bag.messages(self.topic)]

    def poses(self, topic: str) -> BagPoses:
        """Those of a pose or odometry topic."""
        from crowd_nodes.media.bags.poses import BagPoses

        return BagPoses(self.bag, self.bag.choose(self.bag.topics_of(*POSE_TYPES), "pose", topic))

    def _stamp_ns(self, record: Record) -> int:
        return record.time_ns if self._stamps_stand_still else record.stamp_ns

    def _note_refusal(self, error: InputError) -> None:
        self.bag.note(f"frames were skipped ({str(error).removeprefix(f'{self.name}: ')})")
