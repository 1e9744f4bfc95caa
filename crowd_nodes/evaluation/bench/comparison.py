"""The ratios of one benchmark run, which carry over to other machines better than its times do."""

from __future__ import annotations

from collections.abc import Mapping

from crowd_nodes.evaluation.bench.timing import Figures

_WHOLE = "file to points, ms"


def compare(results: Mapping[str, Figures]) -> Figures:
    tracking, ground = results["tracking"], results["ground"]
    ratios = {
        "tracking 5,000 people / 500": tracking["5,000 people, ms"] / tracking["500 people, ms"],
        "verifying / detecting": ground["verifying by relief, ms"] / ground["detecting, ms"],
    }
    if full_hd := results.get("uav 1080p"):
        ratios["tracking 500 people / the 1080p network"] = tracking["500 people, ms"] / full_hd["network, ms"]
        ratios["4K / 1080p, file to points"] = results["uav 4K"][_WHOLE] / full_hd[_WHOLE]
    if eager := results.get("eager torch"):
        paper_ms = 2 * eager["CA-YOLOv5s at 640x640, ms"] + ground["verifying by paper, ms"]
        ratios["the paper's stereo pipeline / the default"] = paper_ms / ground["pair to verdicts, ms"]
        if full_hd:
            ratios["the paper's PDNet / 1080p, file to points"] = eager["PDNet at 1080p, ms"] / full_hd[_WHOLE]
    return ratios
