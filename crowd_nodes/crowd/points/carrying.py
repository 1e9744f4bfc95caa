"""Carries the points of one pass of the network through the next frames by optical flow, while that is safe."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from crowd_nodes.common.count_error import CountError
from crowd_nodes.common.frame import Array
from crowd_nodes.common.points import Points
from crowd_nodes.crowd.points.candidates import DENSITY_STRIDE
from crowd_nodes.crowd.points.localizer import Localization
from crowd_nodes.crowd.points.view import View
from crowd_nodes.crowd.tracking.camera_motion import warped

# A new person must show within 0.3 s of the first frame that holds them. Only a slow camera needs all of that time.
_USUAL_AGE_NS, _MAX_AGE_NS, _FEW_FRAMES = 270_000_000, 300_000_000, 3
# Carrying costs a little accuracy. A smaller frame is cheaper to look at, so it is carried for less time in proportion.
FULL_PIXELS = 2_000_000
_MAX_SWEEP = 0.4  # diagonals a second: a turn of 46 degrees a second, or a pan of 880 px in 1080p
_MAX_CHANGED_SHARE, _MAX_CLEARED_SHARE = 0.06, 0.03  # of the picture
# As many people come into a moving view as leave it, and those who come are not counted until the next pass.
_MAX_GONE_SHARE = 0.03
# The flow has lost a person whose surroundings differ by this many grey levels from those in the frame before.
# More of a near person's limbs lie in the window, so the limit grows with it.
_LOST_LEVELS, _LOST_LEVELS_A_PX, _MAX_LOST_SHARE = 10, 1, 0.25
_WINDOW_SHARE, _WINDOW_RANGE_PX, _PYRAMID_LEVELS = 0.8, (12, 48), 2  # the share is of a person's width
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)


@dataclass(frozen=True, eq=False)
class Sighting:
    """A `Localization` with its confident `points` apart from its `weak` ones. `people` goes with `points`."""

    points: Points
    weak: Points
    people: Array
    density: Array
    error: CountError
    person_px: float

    @classmethod
    def of(cls, found: Localization, threshold: float) -> Sighting:
        points, sure = found.points, found.points.score >= threshold
        return cls(points[sure], points[~sure], found.people[sure], found.density, found.error, found.person_px)


class Carrier:
    """Keep one for each pass. It goes by the frames and their times alone, and never by the machine's load."""

    def __init__(self, view: View, sighting: Sighting) -> None:
        self._first_view = self._view = view
        self._first = self._sighting = sighting
        self._frames = 0
        self._onward = np.eye(3)

    def carry(self, view: View) -> Sighting | None:
        """The people in the next frame, or None if it needs a pass of the network."""
        last, old = self._view, self._sighting
        if view.homography is None or self._is_due(view) or not self._is_steady(view, view.homography):
            return None
        xy = np.vstack([old.points.xy, old.weak.xy])
        xy, is_lost = _flow(last.grey, view.grey, view.homography, xy, old.person_px)
        count = len(old.points)
        points, weak = replace(old.points, xy=xy[:count]), replace(old.weak, xy=xy[count:])
        stays = view.frame.contains(points.xy) & (last.is_blind_at(old.points.xy) | ~view.is_blind_at(points.xy))
        if (
            is_lost[:count][stays].sum() > _MAX_LOST_SHARE * count
            or old.people[stays].sum() < (1 - _MAX_GONE_SHARE) * self._first.people.sum()
            or view.misses_crowd(points.xy[stays], old.people[stays])
        ):
            return None
        self._frames += 1
        self._view, self._onward = view, view.homography @ self._onward
        self._sighting = replace(
            old,
            points=points[stays],
            weak=weak[view.frame.contains(weak.xy)],
            people=old.people[stays],
            density=warped(self._first.density, self._onward, DENSITY_STRIDE, np.zeros_like(old.density)),
        )
        return self._sighting

    def _is_due(self, view: View) -> bool:
        age_ns = view.frame.time_ns - self._first_view.frame.time_ns
        most_ns = _MAX_AGE_NS if self._frames < _FEW_FRAMES else _USUAL_AGE_NS
        share = min(view.frame.width * view.frame.height / FULL_PIXELS, 1)
        return age_ns > share * most_ns

    def _is_steady(self, view: View, homography: Array) -> bool:
        return (
            not (view.visibility.fault or self._first_view.visibility.fault)
            and view.visibility.seen - self._first_view.visibility.seen <= _MAX_CLEARED_SHARE
            and view.swept_share <= _MAX_SWEEP * (view.frame.time_s - self._view.frame.time_s)
            and view.changed_share(self._first_view, homography @ self._onward) <= _MAX_CHANGED_SHARE
        )


def _flow(before: Array, after: Array, homography: Array, xy: Array, person_px: float) -> tuple[Array, Array]:
    """Where these people are in the next half-size picture, and which are lost. Those are taken to stand."""
    if not len(xy):
        return xy, np.zeros(0, bool)
    standing = cv2.perspectiveTransform(xy[None], homography)[0]
    side = round(np.clip(_WINDOW_SHARE * np.nan_to_num(person_px), *_WINDOW_RANGE_PX) / 2)
    moved, found, change = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        xy / 2,
        standing / 2,
        winSize=(side, side),
        maxLevel=_PYRAMID_LEVELS,
        criteria=_CRITERIA,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    is_lost = (found == 0) | (change > _LOST_LEVELS + _LOST_LEVELS_A_PX * side)
    return np.where(is_lost, standing, 2 * moved), is_lost.ravel()
