"""A camera's image topic as a source of frames."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from std_msgs.msg import Header

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Frame
from crowd_nodes.common.pose import Pose
from crowd_nodes.common.timeline import Timeline
from crowd_nodes.crowd.points.expected_size import ExpectedSize
from crowd_nodes.media.bags.topics import frame_details_topic, person_size_topic
from crowd_nodes.media.bit_depth import BitDepth
from crowd_nodes.msg import FrameDetails, PersonSize
from crowd_nodes.ros.base.companion import Companion
from crowd_nodes.ros.base.node import ProcessingNode
from crowd_nodes.ros.messages.conversions import to_frame


class ImageJob(NamedTuple):
    image: Any
    details: FrameDetails
    arrival_ns: int
    conflict: str
    pose: Pose | None = None
    size: ExpectedSize = ExpectedSize()

    @property
    def header(self) -> Header:
        return self.image.header


class ImageInput:
    """Submits an `ImageJob` for each image. Decoding is left to `frame`, so a job that is dropped costs little.

    `pose_of` is asked for the camera's pose as each image arrives, on the node's executor.
    """

    def __init__(
        self, node: ProcessingNode[Any], topic: str, transport: str, pose_of: Callable[[Header], Pose | None]
    ) -> None:
        self._node, self._pose_of = node, pose_of
        self._depth = BitDepth()
        self._timeline = Timeline()
        self._sequence = 0
        resolved = node.resolve_topic_name(topic)
        self._details = Companion(node, FrameDetails, frame_details_topic(resolved), self._await_size)
        self._sizes = Companion(node, PersonSize, person_size_topic(resolved), self._submit)
        self._images = node.subscribe_image(topic, lambda image: self._details.add(image, self._images), transport)

    @property
    def topic(self) -> str:
        return self._images.topic

    def frame(self, job: ImageJob) -> Frame:
        """Call it for each job in turn. An InputError refuses the image."""
        if job.conflict:
            raise InputError(f"{self.topic}: {job.conflict}")
        frame, details = to_frame(job.image, self.topic, self._depth), job.details
        restarts, self._sequence = details.sequence != self._sequence, details.sequence
        frame = dataclasses.replace(frame, is_still=details.is_still, restarts=restarts)
        return self._timeline.place(frame, job.arrival_ns)

    def _await_size(self, image: Any, details: FrameDetails | None) -> None:
        arrival_ns, pose = time.monotonic_ns(), self._pose_of(image.header)
        job = ImageJob(image, details or FrameDetails(), arrival_ns, self._images.conflict, pose)
        self._sizes.add(job, self._images)

    def _submit(self, job: ImageJob, size: PersonSize | None) -> None:
        self._node.submit(job._replace(size=ExpectedSize(size.least_px, size.most_px)) if size else job, job.header)
