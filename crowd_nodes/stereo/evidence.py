"""The evidence for a verdict, as it adds up along one track."""

from __future__ import annotations

import dataclasses
import math

from crowd_nodes.common.boxes import Verdict
from crowd_nodes.common.frame import Array
from crowd_nodes.stereo.relief.coverage import SCANT_DOUBTS
from crowd_nodes.stereo.sighting import DECISIVE, Evidence, Sighting

_MEMORY = 0.75
# A print's errors and a body's pose persist from pair to pair, so only the evidence beyond theirs adds up.
_PERSISTENT_RELIEF = 0.5
_PERSISTENT_FLATNESS = 4.0
_LEAST_OWN_EVIDENCE = 3.0
_LEAST_LIKENESS = 0.85
_REAL_FOR_S = 1.0
_PSEUDO_FOR_S = 1.0


def _remember(earlier: float, new: float) -> float:
    return max(_MEMORY * (earlier + min(new, DECISIVE)), 0.0)


class TrackEvidence:
    def __init__(self) -> None:
        self._for_relief = self._for_flat = 0.0
        self._real_s = -math.inf
        self._last: Evidence | None = None
        self._looks: Array | None = None
        self._as_picture: tuple[Array, float] | None = None

    def forget_flatness(self) -> None:
        """A person may take a poster's place while nobody can see it."""
        self._for_flat, self._as_picture = 0.0, None

    def add(self, sighting: Sighting, looks: Array, is_moving: bool, time_s: float) -> Sighting:
        """The sighting with the verdict that the track supports. `looks` is a unit vector of its appearance."""
        own = sighting.evidence
        if own is None:
            self.forget_flatness()
            return sighting
        # Flatness is inherited only by a view that looks the same, stays put, and leans that way by itself.
        is_alike = self._looks is not None and self._looks @ looks >= _LEAST_LIKENESS
        if own.doubt or own.for_flat < _LEAST_OWN_EVIDENCE or not is_alike or is_moving:
            self._for_flat = 0.0
        if own.for_relief < 0:
            self._for_relief = 0.0
        summed = own
        # A repeated pair says nothing new.
        if own != self._last:
            summed = Evidence(own.for_relief + self._for_relief, own.for_flat + self._for_flat, own.doubt)
            self._for_relief = _remember(self._for_relief, own.for_relief - _PERSISTENT_RELIEF)
            self._for_flat = 0.0 if own.doubt else _remember(self._for_flat, own.for_flat - _PERSISTENT_FLATNESS)
        self._looks, self._last = looks, own
        verdict, reason = summed.decide()
        if verdict != sighting.verdict:
            reason += ", over several pairs"
        if verdict == Verdict.REAL:
            self._real_s = time_s
        elif time_s - self._real_s <= _REAL_FOR_S:
            flat = own.for_flat >= DECISIVE
            verdict = Verdict.UNKNOWN if flat else Verdict.REAL
            reason = "flat now, but had a body's relief a moment ago" if flat else "had a body's relief a moment ago"
        elif verdict == Verdict.UNKNOWN and not is_moving and self._is_still_a_picture(own, looks, time_s):
            return dataclasses.replace(sighting, verdict=Verdict.PSEUDO, reason="flat a moment ago, and unchanged")
        self._as_picture = (looks, time_s) if verdict == Verdict.PSEUDO else None
        return dataclasses.replace(sighting, verdict=verdict, reason=reason)

    def _is_still_a_picture(self, own: Evidence, looks: Array, time_s: float) -> bool:
        """A view that only shows too little keeps the verdict, if it leans flat and looks like the one that gave it."""
        if self._as_picture is None or (own.doubt and own.doubt not in SCANT_DOUBTS):
            return False
        then, then_s = self._as_picture
        leans_flat = own.for_flat >= _LEAST_OWN_EVIDENCE and own.for_relief <= 0
        return bool(leans_flat and then @ looks >= _LEAST_LIKENESS and time_s - then_s <= _PSEUDO_FOR_S)
