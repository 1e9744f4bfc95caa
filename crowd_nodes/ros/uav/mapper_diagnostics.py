"""What crowd_mapper says of each image on /diagnostics."""

from __future__ import annotations

from typing import Any

from crowd_nodes.crowd.mapping.mapper import GroundResult, Mapper
from crowd_nodes.ros.base.node import ProcessingNode


def report_mapping(node: ProcessingNode[Any], mapper: Mapper, result: GroundResult, expects_poses: bool) -> None:
    # A graph that was never given a pose counts people as it should, and is not broken.
    must_map = expects_poses or any(not zone.in_pixels for zone in mapper.zones)
    node.report_fault(result.fault if must_map else "")
    node.report_warning("" if must_map else result.fault)
    too_high = result.view and mapper.is_too_high(result.view)
    node.report_warning("too high to resolve the danger density" if too_high else "", "resolution")
    node.report_warning(result.warning, "scale")
    node.report("latitude_longitude", "known" if mapper.origin else "empty: no position, or no heading")
