"""What stereo_capture publishes."""

from __future__ import annotations

from typing import Any

import numpy as np
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.msg import PairDetails, StereoPair
from crowd_nodes.ros.base.node import ProcessingNode
from crowd_nodes.ros.ground.topics import DEPTH_TOPIC, DETAILS_TOPIC, INFO_TOPICS, PAIR_TOPIC, RECTIFIED_TOPICS
from crowd_nodes.ros.messages import conversions
from crowd_nodes.ros.messages.pairs import to_depth_image, to_pair_details, to_stereo_pair
from crowd_nodes.stereo.pairs.frame import StereoFrame


class CaptureTopics:
    """The whole pair for the graph's own nodes, and its parts in standard messages for everybody else."""

    def __init__(self, node: ProcessingNode[Any]) -> None:
        self._node = node
        self._pair = node.publisher(StereoPair, PAIR_TOPIC)
        self._details = node.publisher(PairDetails, DETAILS_TOPIC)
        self._infos = [node.publisher(CameraInfo, topic) for topic in INFO_TOPICS]
        self._images = [node.publisher(Image, topic) for topic in RECTIFIED_TOPICS]
        self._depth = node.publisher(Image, DEPTH_TOPIC)

    def publish(self, pair: StereoFrame, rig: RectifiedRig, header: Header) -> None:
        wanted = self._node.wanted
        self._pair.publish(to_stereo_pair(pair, rig, header))
        self._details.publish(to_pair_details(pair, header))
        for side, image in enumerate([pair.image] if rig.is_depth_camera else [pair.image, pair.right]):
            self._infos[side].publish(conversions.to_camera_info(rig.cameras()[side], header))
            if wanted(self._images[side]):
                pixels = np.zeros_like(pair.image) if image is None else image
                self._images[side].publish(conversions.to_image(pixels, header))
        if pair.depth is not None and wanted(self._depth):
            self._depth.publish(to_depth_image(pair.depth, header))
        self._node.report("skew_ms", pair.skew_ns / 1e6)
        self._node.report_fault(pair.fault)
