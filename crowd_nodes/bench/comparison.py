"""The ratios of one benchmark run, which carry over to other machines better than its times do."""

from __future__ import annotations

from collections.abc import Mapping

from crowd_nodes.bench.timing import Figures

LOCALIZER, DETECTOR, YOLO = "PDNet at 1080p", "detector at 640x640", "YOLO11n at 1080p"
CAMERA_FPS = 30
LIVE = ("live, camera at the network's rate", f"live, camera at {CAMERA_FPS} fps")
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
    for section in filter(results.__contains__, LIVE):
        ratios[f"{section} / bare network"] = results[section]["graph, fps"] / results[section]["bare network, fps"]
    return ratios | (_against_yolo(results) if YOLO in results else {})


def _against_yolo(results: Mapping[str, Figures]) -> Figures:
    yolo, ours = results[YOLO], results[LOCALIZER]
    ways = [name.removesuffix(", ms") for name in ours if name in yolo and name.endswith(", ms")]
    ratios = {f"YOLO11n / PDNet, both {way}": yolo[f"{way}, ms"] / ours[f"{way}, ms"] for way in ways}
    in_floats_ms = min(yolo[f"{way}, ms"] for way in ways if way.endswith("fp32"))
    ratios["YOLO11n, fastest in fp32 / PDNet as set"] = in_floats_ms / ours["as set, ms"]
    if detector := results.get(DETECTOR):
        ratios["YOLO11n in eager torch / the detector as set"] = (
            yolo["eager torch at 640x640, ms"] / detector["as set, ms"]
        )
    return ratios
