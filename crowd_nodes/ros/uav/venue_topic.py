"""The running total of the people on all ground that the mapper has seen."""

from __future__ import annotations

import time
from typing import Any

from std_msgs.msg import Header

from crowd_nodes.crowd.mapping.mapper import GroundResult, Mapper
from crowd_nodes.crowd.venue.total import Venue
from crowd_nodes.msg import ZoneCounts
from crowd_nodes.results.live.vehicle import VENUE_PERIOD_S
from crowd_nodes.ros.base.connected import ConnectedNode
from crowd_nodes.ros.messages.scene import to_venue

_MEMORY_S = 60.0


class VenueTopic:
    def __init__(self, node: ConnectedNode[Any]) -> None:
        self._node = node
        self._publisher = node.publisher(ZoneCounts, "crowd/venue")
        self._map: object = None
        self._due_s = 0.0

    def add(self, header: Header, result: GroundResult, mapper: Mapper) -> None:
        if result.view is None:
            return
        # Under a new origin, the ground that was seen would lie in the wrong place and be counted twice.
        if (this_map := (mapper.origin, mapper.settings.head_height_m)) != self._map:
            self._map, self._venue = this_map, Venue(mapper.settings.head_height_m, _MEMORY_S)
        self._venue.add(result)
        if time.monotonic() >= self._due_s and self._node.wanted(self._publisher):
            self._due_s = time.monotonic() + VENUE_PERIOD_S
            self._publisher.publish(to_venue(header, self._venue.totals(mapper.placed_zones)))
            self._node.report_warning(self._venue.problem, "venue")
