"""People followed in 3-D from pair to pair, and the evidence that adds up along each track."""

from __future__ import annotations

import dataclasses
import itertools
import math
from dataclasses import dataclass, field

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.boxes import Verdict
from crowd_nodes.common.frame import Array
from crowd_nodes.stereo.relief.method import STATURE_M
from crowd_nodes.stereo.sighting import DECISIVE, Evidence, Sighting

_LIFETIME_S = 1.0
_NOMINAL_PERIOD_S = 0.1
_REACH_M = 0.4
_SPEED_M_S = 3.0
_MEMORY = 0.75
# A print's errors and a body's pose persist from pair to pair, so only the evidence beyond theirs adds up.
_PERSISTENT_RELIEF = 0.5
_PERSISTENT_FLATNESS = 4.0
_LEAST_OWN_EVIDENCE = 3.0
_LEAST_LIKENESS = 0.85
_PICTURE_SPEED_M_S = 0.5


def _looks(left: Array, box: Array) -> Array:
    """A tiny picture of the box's middle, as a unit vector."""
    inset = 0.2 * (box[2] - box[0])
    x1, y1, x2, y2 = int(box[0] + inset), int(box[1]), math.ceil(box[2] - inset), math.ceil(box[3])
    if x2 <= x1 or y2 <= y1:
        return np.zeros(6 * 16 * 3)
    sampled = cv2.resize(left[y1:y2, x1:x2], (24, 64), interpolation=cv2.INTER_LINEAR)
    tiny = cv2.resize(sampled, (6, 16), interpolation=cv2.INTER_AREA).astype(np.float64)
    tiny = (tiny - tiny.mean(axis=(0, 1))).ravel()
    return np.asarray(tiny / max(float(np.linalg.norm(tiny)), 1e-6))


def _remember(earlier: float, new: float) -> float:
    return max(_MEMORY * (earlier + min(new, DECISIVE)), 0.0)


@dataclass(eq=False)
class _Track:
    """Positions are in the odometry frame, or in the camera's if there is none. Times are on the tracker's clock."""

    number: int
    position_m: Array
    seen_s: float
    looks: Array
    velocity_m_s: Array = field(default_factory=lambda: np.zeros(3))
    for_relief: float = 0.0
    for_flat: float = 0.0
    real_s: float = -math.inf
    last: Evidence | None = None

    def move(self, position_m: Array, now_s: float) -> None:
        if now_s > self.seen_s:
            self.velocity_m_s += 0.4 * ((position_m - self.position_m) / (now_s - self.seen_s) - self.velocity_m_s)
        self.position_m, self.seen_s = position_m, now_s

    def judge(self, sighting: Sighting, own: Evidence, looks: Array, steadied: bool) -> Sighting:
        """The sighting with the verdict that the track supports."""
        moving = steadied and np.linalg.norm(self.velocity_m_s) > _PICTURE_SPEED_M_S
        # Flatness is inherited only by a view that looks the same, stays put, and leans that way by itself.
        if own.doubt or own.for_flat < _LEAST_OWN_EVIDENCE or self.looks @ looks < _LEAST_LIKENESS or moving:
            self.for_flat = 0.0
        if own.for_relief < 0:
            self.for_relief = 0.0
        summed = own
        # A repeated pair says nothing new.
        if own != self.last:
            summed = Evidence(own.for_relief + self.for_relief, own.for_flat + self.for_flat, own.doubt)
            self.for_relief = _remember(self.for_relief, own.for_relief - _PERSISTENT_RELIEF)
            self.for_flat = 0.0 if own.doubt else _remember(self.for_flat, own.for_flat - _PERSISTENT_FLATNESS)
        self.looks, self.last = looks, own
        verdict, reason = summed.decide()
        if verdict != sighting.verdict:
            reason += ", over several pairs"
        if verdict == Verdict.REAL:
            self.real_s = self.seen_s
        elif self.seen_s - self.real_s <= _LIFETIME_S:
            flat = own.for_flat >= DECISIVE
            verdict = Verdict.UNKNOWN if flat else Verdict.REAL
            reason = "flat now, but had a body's relief a moment ago" if flat else "had a body's relief a moment ago"
        return dataclasses.replace(sighting, verdict=verdict, reason=reason)


class Tracker:
    def __init__(self, rig: RectifiedRig) -> None:
        self._rig = rig
        self._numbers = itertools.count()
        self._tracks: list[_Track] = []
        self._stamp_ns: int | None = None
        self._clock_s = 0.0
        self._odom_from_camera: Array | None = None

    def reset(self) -> None:
        self._tracks, self._stamp_ns = [], None

    def _advance(self, stamp_ns: int, odom_from_camera: Array | None) -> None:
        if self._stamp_ns is not None and stamp_ns < self._stamp_ns:
            self.reset()
        if self._stamp_ns is not None:
            self._clock_s += (stamp_ns - self._stamp_ns) / 1e9 or _NOMINAL_PERIOD_S
        self._stamp_ns = stamp_ns
        self._tracks = [track for track in self._tracks if self._clock_s - track.seen_s <= _LIFETIME_S]
        if (odom_from_camera is None) != (self._odom_from_camera is None):
            # Odometry came or went: move the tracks into the frame now in use, through the nearest pose known.
            change = np.linalg.inv(_pose(self._odom_from_camera)) @ _pose(odom_from_camera)
            for track in self._tracks:
                track.position_m, track.velocity_m_s = change[:3, :3] @ track.position_m + change[:3, 3], np.zeros(3)
        self._odom_from_camera = odom_from_camera

    def _locate(self, boxes: Array, sightings: list[Sighting]) -> tuple[Array, Array]:
        """Each box's position in the camera's frame and the error of its range; by its height if it was not ranged."""
        rig = self._rig
        position_m = np.array([sighting.position_m for sighting in sightings]).reshape(-1, 3)
        ranged = np.isfinite(position_m[:, 2])
        guess_px = rig.disparity_px(STATURE_M * rig.focal_px / np.maximum(boxes[:, 3] - boxes[:, 1], 1))
        position_m[~ranged] = rig.triangulate((boxes[:, :2] + boxes[:, 2:]) / 2, guess_px)[~ranged]
        z_m = position_m[:, 2]
        return position_m, np.where(ranged, 0.05 * z_m + z_m**2 / (rig.focal_px * rig.baseline_m), 0.4 * z_m)

    def _assign(self, position_m: Array, sight_m: Array, range_error_m: Array) -> dict[int, _Track]:
        if not self._tracks:
            return {}
        elapsed_s = self._clock_s - np.array([track.seen_s for track in self._tracks])
        state = np.array([(track.position_m, track.velocity_m_s) for track in self._tracks])
        offset_m = position_m[:, None] - (state[:, 0] + state[:, 1] * elapsed_s[:, None])
        along_m = np.einsum("ntk,nk->nt", offset_m, sight_m / np.linalg.norm(sight_m, axis=1, keepdims=True))
        across_m2 = np.maximum((offset_m**2).sum(axis=-1) - along_m**2, 0)
        reach_m = _REACH_M + _SPEED_M_S * np.minimum(elapsed_s, 0.4)
        cost = np.sqrt(across_m2 / reach_m**2 + (along_m / (reach_m + range_error_m[:, None])) ** 2)
        pairs = zip(*linear_sum_assignment(np.minimum(cost, 1)), strict=True)
        return {int(row): self._tracks[column] for row, column in pairs if cost[row, column] < 1}

    def update(
        self, left: Array, boxes: Array, sightings: list[Sighting], stamp_ns: int, odom_from_camera: Array | None
    ) -> tuple[list[Sighting], list[int]]:
        """Each sighting as its track judges it, and the track's number."""
        self._advance(stamp_ns, odom_from_camera)
        pose = _pose(odom_from_camera)
        in_camera_m, range_error_m = self._locate(boxes, sightings)
        sight_m = in_camera_m @ pose[:3, :3].T
        position_m = sight_m + pose[:3, 3]
        assigned = self._assign(position_m, sight_m, range_error_m)
        judged, numbers = [], []
        for row, sighting in enumerate(sightings):
            looks = _looks(left, boxes[row])
            track = assigned.get(row)
            if track is None:
                track = _Track(next(self._numbers), position_m[row], self._clock_s, looks)
                self._tracks.append(track)
            track.move(position_m[row], self._clock_s)
            steadied = odom_from_camera is not None
            own = sighting.evidence
            judged.append(sighting if own is None else track.judge(sighting, own, looks, steadied))
            numbers.append(track.number)
        return judged, numbers


def _pose(odom_from_camera: Array | None) -> Array:
    return np.eye(4) if odom_from_camera is None else odom_from_camera
