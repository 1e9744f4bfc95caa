"""Each pair with its boxes and the robot's pose."""

from __future__ import annotations

from typing import Any, NamedTuple

from std_msgs.msg import Header

from crowd_nodes.msg import LabeledBoxes
from crowd_nodes.ros.base.node import LOSSLESS_QUEUE, ProcessingNode
from crowd_nodes.ros.ground.pair_input import Pair, PairInput
from crowd_nodes.ros.ground.robot_input import RobotInput, RobotState
from crowd_nodes.ros.ground.stamp_join import StampJoin
from crowd_nodes.ros.ground.topics import DETECTION_TOPICS
from crowd_nodes.ros.messages.conversions import stamp_ns

# Pairs wait here while the detector works: two seconds of them at 30 fps.
_HELD_STAMPS = 64
BothBoxes = tuple[LabeledBoxes, LabeledBoxes | None]


class VerifierJob(NamedTuple):
    pair: Pair
    boxes: LabeledBoxes
    right_boxes: LabeledBoxes | None
    robot: RobotState


class VerifierInput:
    """Submits a `VerifierJob` for each pair that the detector has answered."""

    def __init__(self, node: ProcessingNode[Any], needs_right_boxes: bool) -> None:
        self._node = node
        room = 2 * LOSSLESS_QUEUE if node.common.lossless else _HELD_STAMPS
        self.robot = RobotInput(node, self._submit)
        self._join: StampJoin[Pair, BothBoxes] = StampJoin(lambda *both: self.robot.add(both, both[0].header), room)
        self.pairs = PairInput(node, self._on_pair, node.settings.max_skew)
        left_topic, right_topic = DETECTION_TOPICS
        if needs_right_boxes:
            sides: StampJoin[LabeledBoxes, LabeledBoxes] = StampJoin(self._on_boxes, room)
            node.subscribe(LabeledBoxes, left_topic, lambda boxes: sides.add_first(stamp_ns(boxes.header), boxes))
            node.subscribe(LabeledBoxes, right_topic, lambda boxes: sides.add_second(stamp_ns(boxes.header), boxes))
        else:
            node.subscribe(LabeledBoxes, left_topic, self._on_boxes)

    def _on_pair(self, pair: Pair) -> None:
        self._join.add_first(stamp_ns(pair.header), pair, pair.size_bytes)
        self._report()

    def _on_boxes(self, left: LabeledBoxes, right: LabeledBoxes | None = None) -> None:
        self._join.add_second(stamp_ns(left.header), (left, right))
        self._report()

    def _submit(self, joined: tuple[Pair, BothBoxes], robot: RobotState, header: Header) -> None:
        pair, (left, right) = joined
        self._node.submit(VerifierJob(pair, left, right, robot), header)

    def _report(self) -> None:
        text = "nothing is verified: pairs and their boxes did not come in time under the same stamp"
        self._node.report_fault(text if self._join.is_overfull else "", "join")
