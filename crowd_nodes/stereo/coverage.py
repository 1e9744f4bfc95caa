"""Whether a plane accounts for the whole figure, rather than for a wall behind it or a board before it."""

from __future__ import annotations

import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.stereo.patches import Patches

# Shares of the box's height.
_ZONES = {"head": (0.0, 0.15), "chest": (0.18, 0.4), "hips": (0.4, 0.6), "legs": (0.6, 0.88)}
_GROUND_FROM = 0.85
_TOLERANCE_M = 0.03
# A patch bears witness only if it could tell the plane from something a body's depth away.
_WITNESS_ERROR_M = 0.06


class Coverage:
    """Sorts patches into those on the plane, those against it, and those that say nothing."""

    def __init__(self, patches: Patches, nearer_m: Array, error_m: Array, scale: float) -> None:
        self._patches = patches
        off = np.abs(nearer_m) > _TOLERANCE_M * scale + 3 * error_m
        self._on = ~off & (error_m < _WITNESS_ERROR_M)
        self._against = off | patches.unlike
        self._in_box = (np.abs(patches.u) < 0.5) & (patches.v < _GROUND_FROM)
        self._before = off & (nearer_m > 0) & self._in_box

    def _against_share(self, region: Array) -> float:
        against = int((self._against & region).sum())
        return against / max(against + int((self._on & region).sum()), 1)

    @property
    def backdrop_in_plane(self) -> bool:
        """The plane runs on past both sides of the figure, as on a poster."""
        u, v = self._patches.u, self._patches.v
        beside = (self._patches.prior < 0.15) & (v < _GROUND_FROM)
        both_sides = min((self._on & beside & (u < 0)).sum(), (self._on & beside & (u > 0)).sum()) >= 3
        return bool(both_sides and self._against_share(self._in_box) <= 0.04)

    def doubt(self) -> str:
        """Why the figure cannot be called a picture, or nothing."""
        prior, v = self._patches.prior, self._patches.v
        if self._before.sum() > 0.03 * (self._on & self._in_box).sum() + 1:
            return "something stands out before the flat surface"
        core = (prior > 0.75) & (v > _ZONES["chest"][0])
        if self._against_share(core) > 0.12:
            return "part of the figure is off the flat surface"
        backdrop = self.backdrop_in_plane
        for name, (top, bottom) in _ZONES.items():
            zone = (top <= v) & (v < bottom) & (prior > (0.1 if backdrop else 0.3))
            if (self._on & zone).sum() < max(1, 0.1 * zone.sum()):
                return f"nothing flat was measured on the {name}"
        if not backdrop and (self._on & core).sum() < 0.5 * core.sum():
            return "too little texture on the figure"
        return ""
