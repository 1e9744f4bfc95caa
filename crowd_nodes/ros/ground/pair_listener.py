"""Two image topics as pairs, with a diagnostic whenever their stamps allow none."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from crowd_nodes.common.errors import InputError
from crowd_nodes.ros.base import workspace
from crowd_nodes.ros.base.node import ProcessingNode
from crowd_nodes.ros.messages.conversions import stamp_ns
from crowd_nodes.stereo.pairs.pairing import LEFT, RIGHT

_MAX_UNPAIRED = 5


class PairListener:
    """Calls `on_pair(left, right)` for the images that `add` is given."""

    def __init__(
        self, node: ProcessingNode[Any], topics: Sequence[str], on_pair: Callable[[Any, Any], None], max_skew_s: float
    ) -> None:
        self._node, self._topics, self._on_pair = node, topics, on_pair
        self._pairer = workspace.StampPairer(self._paired, max_skew_s)
        self._last_ns: dict[int, int] = {}
        self._unpaired = [0, 0]

    def add(self, side: int, image: Any) -> None:
        previous_ns, self._last_ns[side] = self._last_ns.get(side), stamp_ns(image.header)
        if previous_ns == self._last_ns[side]:
            # Pairing in the order of arrival would be one off for good after a single lost image.
            raise InputError(
                f"{self._topics[side]}: the stamp stands still at {previous_ns / 1e9:.3f} s, "
                "so the images cannot be paired: make the camera's driver stamp each image"
            )
        self._unpaired[side] += 1
        (self._pairer.add_left, self._pairer.add_right)[side](image)
        if min(self._unpaired) >= _MAX_UNPAIRED:
            apart_s = abs(self._last_ns[LEFT] - self._last_ns[RIGHT]) / 1e9
            text = f"no pairs: the stamps of {' and '.join(self._topics)} are {apart_s:.3f} s apart"
            self._node.report_fault(f"{text}, more than max_skew or half a frame", "pairing")

    def _paired(self, left: Any, right: Any) -> None:
        self._unpaired = [0, 0]
        self._node.report_fault("", "pairing")
        self._on_pair(left, right)
