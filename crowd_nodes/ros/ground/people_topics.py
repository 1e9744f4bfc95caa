"""What stereo_verifier publishes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.msg import LabeledBoxes, PersonTracks
from crowd_nodes.results.draw.boxes import draw_boxes, verdict_counts
from crowd_nodes.ros.base.node import ProcessingNode
from crowd_nodes.ros.messages import people, vision
from crowd_nodes.ros.messages.boxes import to_labeled_boxes
from crowd_nodes.ros.messages.conversions import to_image
from crowd_nodes.ros.messages.people_markers import to_fault_markers, to_markers
from crowd_nodes.stereo.pairs.frame import StereoFrame
from crowd_nodes.stereo.verifier import Verification


class PeopleTopics:
    """A message that cannot carry a fault is not sent while there is one.

    Nav2 would read a blind camera's empty cloud as free space. Silence trips its time-out instead.
    """

    def __init__(self, node: ProcessingNode[Any]) -> None:
        self._node = node
        self._verified = node.publisher(LabeledBoxes, "people/verified")
        self._tracks = node.publisher(PersonTracks, "people/tracks")
        self._poses = node.publisher(PoseArray, "people/poses")
        self._cloud = node.publisher(PointCloud2, "people/cloud")
        self._person_cloud = node.publisher(PointCloud2, "people/person_cloud")
        self._clearing_cloud = node.publisher(PointCloud2, "people/clearing_cloud")
        self._markers = node.publisher(MarkerArray, "people/markers")
        self._annotated = node.publisher(Image, "people/annotated")
        self._detections = [node.publisher(kind, topic) for kind, topic in vision.topics()]

    def publish(self, found: Verification, frame: StereoFrame, rig: RectifiedRig | None, header: Header) -> None:
        node = self._node
        tracks = people.to_person_tracks(found, rig, header, frame)
        self._verified.publish(to_labeled_boxes(found.boxes, header, found.fault))
        self._tracks.publish(tracks)
        if rig is not None and not found.fault:
            self._on_demand(self._cloud, lambda: people.to_people_cloud(found, header))
            self._on_demand(self._person_cloud, lambda: people.to_people_cloud(found, header, pictures=False))
            self._on_demand(self._clearing_cloud, lambda: people.to_clearing_cloud(rig, header))
            self._poses.publish(people.to_poses(tracks))
            if node.wanted(*self._detections):
                for publisher, message in zip(self._detections, vision.to_detections(found.boxes, tracks), strict=True):
                    publisher.publish(message)
        self._on_demand(self._markers, lambda: to_markers(found.boxes, tracks, node.common.stale_timeout_s))
        self._on_demand(self._annotated, lambda: to_image(draw_boxes(frame.image, found.boxes, found.fault), header))
        node.report_fault(found.fault)
        for name, count in verdict_counts(found.boxes).items():
            node.report(name, count)

    def publish_refusal(self, header: Header, cause: str) -> None:
        self._verified.publish(LabeledBoxes(header=header, fault=cause))
        self.publish_unknown(header, cause)

    def publish_unknown(self, header: Header, cause: str) -> None:
        self._tracks.publish(PersonTracks(header=header, fault=cause))
        if header.frame_id:
            self._markers.publish(to_fault_markers(header, cause, self._node.common.stale_timeout_s))

    def _on_demand(self, publisher: Any, make: Callable[[], Any]) -> None:
        if self._node.wanted(publisher):
            publisher.publish(make())
