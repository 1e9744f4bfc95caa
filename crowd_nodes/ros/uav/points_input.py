"""Gathers, for each image's points, their details and the camera's view at their stamp."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from crowd_nodes.common.errors import InputError
from crowd_nodes.msg import CrowdDetails, CrowdPoints
from crowd_nodes.ros.base.companion import Companion, HoldQueue
from crowd_nodes.ros.base.node import ProcessingNode
from crowd_nodes.ros.messages.conversions import stamp_ns
from crowd_nodes.ros.messages.crowd import details_topic
from crowd_nodes.ros.uav.camera_feed import CameraFeed, Placement, View
from crowd_nodes.ros.uav.pose_inputs import NotReceivedError


class PointsJob(NamedTuple):
    """With no `view`, `cause` says why the points cannot be mapped."""

    points: CrowdPoints
    details: CrowdDetails | None
    view: View | None = None
    cause: str = ""


class PointsInput:
    """Submits a `PointsJob` for every message on crowd/points, in order."""

    def __init__(self, node: ProcessingNode[Any], placement: Callable[[], Placement]) -> None:
        self._node, self._placement = node, placement
        self._waiting: HoldQueue[PointsJob] = HoldQueue(node, self._release)
        self.feed = CameraFeed(node, placement(), self._waiting.poll)
        self.feed.follow_fixes()
        self._points = node.subscribe(CrowdPoints, "crowd/points", lambda each: self._details.add(each, self._points))
        self._details: Companion = Companion(node, CrowdDetails, details_topic(self._points.topic), self._hold)
        self._last_stamp_ns: int | None = None
        self._progress_at_timeout: int | None = -1

    def _hold(self, points: CrowdPoints, details: CrowdDetails | None) -> None:
        self.feed.note_image(points.header)
        cause = ""
        if points.fault and not points.image_width:
            details, cause = None, points.fault
        elif conflict := self._points.conflict:
            details, cause = None, f"{self._points.topic}: {conflict}"
        elif self._details.is_lost:
            cause = f"nothing came on {self._details.topic} for this image, so it is unknown how much of it was seen"
        self._waiting.add(PointsJob(points, details, cause=cause), self._placement().settings.pose_wait_s)

    def _release(self, job: PointsJob, may_wait: bool) -> bool:
        points, image_stamp_ns = job.points, stamp_ns(job.points.header)
        if not job.cause:
            is_rectified, is_timed = (
                bool(job.details and job.details.is_rectified),
                image_stamp_ns != self._last_stamp_ns,
            )
            try:
                job = job._replace(view=self.feed.view(self._placement(), points, is_rectified, is_timed))
                self._progress_at_timeout = -1
            except NotReceivedError as error:
                # After one wait in vain, the next image waits only if poses have come since.
                progress = self.feed.progress(points)
                if may_wait and progress != self._progress_at_timeout:
                    return False
                job, self._progress_at_timeout = job._replace(cause=str(error)), progress
            except InputError as error:
                job = job._replace(cause=str(error))
        self._last_stamp_ns = image_stamp_ns
        self._node.submit(job, points.header)
        return True
