"""Whether a plane accounts for the whole figure, rather than for a wall behind it or a board before it."""

from __future__ import annotations

import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.stereo.relief.figure import GROUND_FROM
from crowd_nodes.stereo.relief.flatness import odds_against, shape_depth
from crowd_nodes.stereo.relief.patches import Patches

# Shares of the box's height.
_ZONES = {"head": (0.0, 0.15), "chest": (0.18, 0.4), "hips": (0.4, 0.6), "legs": (0.68, 0.9)}
_TOLERANCE_M = 0.03
# A patch bears witness only if it could tell the plane from something a body's depth away.
_WITNESS_ERROR_M = 0.06
_POSTER_WITNESS_ERROR_M = 0.1
# The outline of someone who leans on a wall is still half a chest before it.
_STANDOFF_M = 0.09
TOO_PLAIN = "too little texture on the figure"
_OFF_PLANE = "part of the figure is off the flat surface"


class Coverage:
    """Sorts patches into those on the plane, those against it, and those that say nothing.

    `poster_odds` is the log-likelihood ratio of a figure level with its surroundings to one that stands before them,
    and zero unless the plane plainly runs on past both its sides.
    """

    def __init__(self, patches: Patches, nearer_m: Array, error_m: Array, size: float, slant: float) -> None:
        self._patches = patches
        off = np.abs(nearer_m) > _TOLERANCE_M * size * slant + 3 * error_m
        self._against = off | patches.unlike
        self._in_box = (np.abs(patches.u) < 0.5) & (patches.v < GROUND_FROM)
        self._before = off & (nearer_m > 0) & self._in_box
        self._armless = np.abs(patches.v - 0.38) > 0.24
        self._on = ~off & (error_m < _POSTER_WITNESS_ERROR_M)
        self.poster_odds = self._weigh_poster(nearer_m, error_m, size)
        if not self.poster_odds:
            self._on &= error_m < _WITNESS_ERROR_M

    def _against_share(self, region: Array) -> float:
        against = int((self._against & region).sum())
        return against / max(against + int((self._on & region).sum()), 1)

    def _weigh_poster(self, nearer_m: Array, error_m: Array, size: float) -> float:
        patches = self._patches
        around = patches.beside & self._on
        # Arms may reach out of a tight box, so each side must also show the plane above or below them.
        sides = around & (patches.u < 0), around & (patches.u > 0)
        # In a box on the legs alone, the hands are where the backdrop of a head would be, but they are short.
        span = 0.2 if size < 0.75 else 0.0
        both_sides = all(
            side.sum() >= 2 and (side & self._armless).any() and np.ptp(patches.v[side]) >= span for side in sides
        )
        if not both_sides or self._against_share(self._in_box) > 0.04:
            return 0.0
        figure = patches.prior > 0.2
        used = (figure | patches.beside) & (np.abs(nearer_m) < 0.4 + error_m) & (error_m < 0.3)
        step_m, step_error_m = shape_depth(
            patches.u[used], patches.v[used], figure[used], nearer_m[used], error_m[used]
        )
        # A figure that lies behind its surroundings is a person behind bars or mesh.
        odds = odds_against(_STANDOFF_M * size, abs(step_m), step_error_m)
        return odds if odds >= 2 else 0.0

    def _is_see_through(self) -> bool:
        """The plane runs on beside the figure, yet other things show in gaps of it: a fence, not a sheet."""
        u, v, on = self._patches.u, self._patches.v, self._on
        if (on & self._patches.beside & self._armless).sum() < 3:
            return False
        against = self._against & self._in_box
        same_row, to_the_left = v[against, None] == v[on], u[against, None] > u[on]
        gaps = (same_row & to_the_left).any(axis=1) & (same_row & ~to_the_left).any(axis=1)
        return bool(gaps.sum() > max(2, 0.05 * on.sum()))

    def doubt(self) -> str:
        """Why the figure cannot be called a picture, or nothing."""
        prior, v = self._patches.prior, self._patches.v
        if self._patches.before_wall or self._before.sum() > 0.03 * (self._on & self._in_box).sum() + 1:
            return "something stands out before the flat surface"
        if self._is_see_through():
            return "something shows through the flat surface"
        core = (prior > 0.75) & (v > _ZONES["chest"][0])
        if self._against_share(core) > 0.12:
            return _OFF_PLANE
        # A board that someone carries leaves whole rows off the plane: their head, or their shins.
        figure = (prior > 0.1) & (v < _ZONES["legs"][1])
        if not set(v[self._against & figure].tolist()) <= set(v[self._on & figure].tolist()):
            return _OFF_PLANE
        for name, (top, bottom) in _ZONES.items():
            zone = (top <= v) & (v < bottom) & (prior > (0.1 if self.poster_odds else 0.3))
            if (self._on & zone).sum() < max(1, 0.1 * zone.sum()) or self._against_share(zone) > 0.7:
                return f"too little of the {name} was seen to be flat"
        # The outline of a plain-clothed body is nearly flat, so a figure that stands free must be flat inside too.
        if not self.poster_odds and (self._on & core).sum() < 0.5 * core.sum():
            return TOO_PLAIN
        return ""
