"""Boxes in a rectified pair -> verdicts, positions and clouds."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.boxes import Boxes
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.common.points import NO_TRACK
from crowd_nodes.common.settings import Settings, setting
from crowd_nodes.stereo.cloud import Cloud
from crowd_nodes.stereo.pairs.alignment import Alignment, check_alignment
from crowd_nodes.stereo.paper import method as paper
from crowd_nodes.stereo.paper.svm import LinearSvm
from crowd_nodes.stereo.relief.method import sight_relief, usable_range_m
from crowd_nodes.stereo.sighting import Sighting
from crowd_nodes.stereo.tracks import Tracker

__all__ = ["Verification", "Verifier", "VerifierSettings", "usable_range_m"]

MAX_BOXES = 300


@dataclass(frozen=True)
class VerifierSettings(Settings):
    method: str = setting("relief", "How people are told from pictures.", choices=("relief", "paper"))
    svm: str = setting("", "For the paper's method: a file from `train svm`. Empty for the published weights.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.svm and self.method != "paper":
            raise InputError(f"{self.svm}: only the paper's method uses an SVM, so set method to paper")


@dataclass(frozen=True, eq=False)
class Verification:
    """The boxes in the order given, a cloud for each, and the rig's fault. With a fault, every box is UNKNOWN."""

    boxes: Boxes
    clouds: tuple[Cloud, ...]
    fault: str = ""


class Verifier:
    """Verifies the pairs of one rig. It keeps tracks, so use one for each stream."""

    def __init__(self, settings: VerifierSettings, rig: RectifiedRig) -> None:
        self.rig = rig
        self.needs_right_boxes = settings.method == "paper"
        self._svm = LinearSvm.read(Path(settings.svm)) if settings.svm else LinearSvm()
        self._tracker = Tracker(rig)

    def reset(self) -> None:
        self._tracker.reset()

    def verify(
        self,
        left: Array,
        right: Array,
        boxes: Boxes,
        *,
        stamp_ns: int | None = None,
        skew_s: float = 0.0,
        right_boxes: Boxes | None = None,
        odom_from_camera: Array | None = None,
    ) -> Verification:
        """Judge boxes of the left image. Pairs with a stamp are a sequence; `odom_from_camera` is 4 x 4."""
        self._check_size(left, "left")
        self._check_size(right, "right")
        alignment = check_alignment(self.rig, left, right, skew_s)
        if alignment.fault:
            self.reset()
            return _verification(boxes, [Sighting(alignment.fault)] * len(boxes), None, alignment.fault)
        xyxy = np.clip(np.nan_to_num(boxes.xyxy.astype(np.float64)), 0, (self.rig.width, self.rig.height) * 2)
        chosen = np.argsort(-boxes.score, kind="stable")[:MAX_BOXES]
        if self.needs_right_boxes:
            found = self._by_paper(left, right, xyxy[chosen], right_boxes)
        else:
            found = self._by_relief(left, right, xyxy[chosen], alignment)
        track_id = np.full(len(boxes), NO_TRACK)
        if stamp_ns is not None:
            if odom_from_camera is not None and not np.isfinite(odom_from_camera).all():
                odom_from_camera = None
            found, track_id[chosen] = self._tracker.update(left, xyxy[chosen], found, stamp_ns, odom_from_camera)
        by_row = dict(zip(chosen.tolist(), found, strict=True))
        skipped = Sighting(f"only the {MAX_BOXES} surest boxes of a pair are verified")
        return _verification(boxes, [by_row.get(row, skipped) for row in range(len(boxes))], track_id)

    def _check_size(self, image: Array, side: str) -> None:
        if image.shape != (self.rig.height, self.rig.width, 3):
            raise InputError(
                f"the {side} image has the shape {image.shape}, but the calibration is for colour images of "
                f"{self.rig.width}x{self.rig.height}"
            )

    def _by_relief(self, left: Array, right: Array, xyxy: Array, alignment: Alignment) -> list[Sighting]:
        return [
            sight_relief(self.rig, left, right, box, alignment.row_offset_px((box[:2] + box[2:]) / 2)) for box in xyxy
        ]

    def _by_paper(self, left: Array, right: Array, xyxy: Array, right_boxes: Boxes | None) -> list[Sighting]:
        partners: list[Array | None] = [paper.search_strip(self.rig, box) for box in xyxy]
        if right_boxes is not None:
            partners = paper.pair_boxes(self.rig, xyxy, right_boxes.xyxy)
        return [
            Sighting("not detected in the right image")
            if partner is None
            else paper.classify_cloud(paper.match_cloud(self.rig, left, right, box, partner), self._svm)
            for box, partner in zip(xyxy, partners, strict=True)
        ]


def _verification(boxes: Boxes, sightings: list[Sighting], track_id: Array | None, fault: str = "") -> Verification:
    verified = dataclasses.replace(
        boxes,
        verdict=np.array([each.verdict for each in sightings], np.uint8),
        reason=np.array([each.reason for each in sightings], object),
        position_m=np.array([each.position_m for each in sightings], np.float32).reshape(-1, 3),
        flatness=np.array([each.flatness_m for each in sightings], np.float32),
        track_id=np.full(len(boxes), NO_TRACK if track_id is None else track_id, np.int32),
    )
    return Verification(verified, tuple(each.cloud for each in sightings), fault)
