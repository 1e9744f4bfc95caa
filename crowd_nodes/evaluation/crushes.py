"""What the counts and zones say of a simulated crush that is far away, disguised or hidden.

Run it as `python -m crowd_nodes.evaluation.crushes CROWDS GROUND [MODEL]`. CROWDS is a set of packed crowds with a
point on each head, and GROUND a folder of aerial pictures with no crowd.
"""

from __future__ import annotations

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import shapely
from numpy.random import Generator

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.common.pose import Pose
from crowd_nodes.common.zone import Zone, ZoneState
from crowd_nodes.crowd.mapping.mapper import Mapper, MapperSettings
from crowd_nodes.crowd.mapping.observation import Observation
from crowd_nodes.crowd.pipeline import CrowdPipeline, CrowdSettings
from crowd_nodes.crowd.points.expected_size import ExpectedSize
from crowd_nodes.datasets.crushes import Crush, crushes_in
from crowd_nodes.datasets.degradations import DEGRADATIONS, MILD, degraded_where, through_a_camera
from crowd_nodes.datasets.disguises import disguised
from crowd_nodes.datasets.labels import read_labels
from crowd_nodes.media.images import list_images, read_image
from crowd_nodes.media.resizing import rescale

CAMERA = Camera.from_hfov(1920, 1080, 70)
SQUARE_M, ZONE_M = 7.0, 10.0
_FAR_HEIGHTS_M = (48, 80, 100, 140)
_TRUE_AND_GIVEN_HEIGHTS_M = ((30, 30), (48, 48), (88, 88), (34, 48), (24, 48), (100, 50))
_HIDDEN_HEIGHTS_M, _CLEAN_HEIGHT_M = (30, 55), 50
_LOOKS: dict[str, Callable[[Array], Array]] = {
    "grey": lambda image: cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR),
    "faded": lambda image: cv2.convertScaleAbs(image, alpha=0.45, beta=90),
    "upside down": lambda image: cv2.flip(image, 0),
}
DISGUISES, COVERS = (*_LOOKS, "hats", "rows"), (*DEGRADATIONS, *MILD)


@dataclass(frozen=True)
class Trials:
    """The camera looks straight down."""

    pipeline: CrowdPipeline
    camera: Camera = CAMERA

    def with_no_height(self, crush: Crush, height_m: float) -> str:
        """How the count's upper end stands to the truth."""
        image, heads = crush.seen_at(self._px_per_m(height_m)).filling(self.camera.width)
        people = np.count_nonzero(heads[:, 1] < self.camera.height)
        high = self.pipeline.process(Frame(image[: self.camera.height], is_still=True)).high
        if high >= people:
            return "no high" if math.isinf(high) else "high holds"
        return "high is too low" if high >= people / 2 else "high is under half"

    def filling(self, crush: Crush, height_m: float, given_m: float, change: str = "", seed: int = 0) -> ZoneState:
        """A zone in a crush that fills the view. `change` is one of `DISGUISES` or `COVERS`."""
        image = _changed(
            crush.seen_at(self._px_per_m(height_m)), self.camera.width, change, np.random.default_rng(seed)
        )
        return self._zones(image[: self.camera.height], given_m, np.zeros((1, 2)))[0]

    def on_ground(self, crush: Crush, height_m: float, ground: Array, change: str = "", seed: int = 0) -> ZoneState:
        """A zone round a crush of `SQUARE_M`. Only the crush is changed."""
        random, size = np.random.default_rng(seed), self._size
        crush = crush.seen_at(self._px_per_m(height_m))
        side_px = round(SQUARE_M * crush.px_per_m)
        image = self._as_frame(ground)
        left, top = corner = (random.uniform(0.25, 0.75, 2) * (size - side_px)).astype(int)
        image[top : top + side_px, left : left + side_px] = _changed(crush, side_px, change, random)
        centre_m = (corner + (side_px - size) / 2) * (1, -1) / crush.px_per_m
        return self._zones(through_a_camera(image, random), height_m, centre_m[None])[0]

    def clean(self, ground: Array, height_m: float) -> list[ZoneState]:
        """As many zones as fit into the view, with no crush."""
        zones = (self._size / self._px_per_m(height_m) // ZONE_M).astype(int)
        centres_m = (np.indices(zones.tolist()).reshape(2, -1).T - (zones - 1) / 2) * ZONE_M
        return self._zones(self._as_frame(ground), height_m, centres_m)

    @property
    def _size(self) -> Array:
        return np.array([self.camera.width, self.camera.height])

    def _as_frame(self, ground: Array) -> Array:
        image = rescale(ground, max(self._size / ground.shape[1::-1]))[0]
        return image[: self.camera.height, : self.camera.width].copy()

    def _px_per_m(self, height_m: float) -> float:
        return float(self.camera.matrix[0, 0]) / (height_m - MapperSettings.head_height_m)

    def _zones(self, image: Array, given_m: float, centres_m: Array) -> list[ZoneState]:
        frame, pose = Frame(image, is_still=True), Pose.looking((0, 0, given_m), 0, -90)
        result = self.pipeline.process(frame, lambda: ExpectedSize.of(self.camera, pose))
        mapper = Mapper(MapperSettings())
        squares = (shapely.box(*centre_m - ZONE_M / 2, *centre_m + ZONE_M / 2) for centre_m in centres_m)
        mapper.zones += [Zone(str(number), square) for number, square in enumerate(squares)]
        return mapper.process(Observation.of(frame, result), self.camera, pose).zones


def _changed(crush: Crush, side_px: int, change: str, random: Generator) -> Array:
    image, heads = crush.filling(side_px)
    if change in COVERS:  # their sizes are meant for the visibility map's working copy, which is half as large
        small = rescale(image, 0.5)[0]
        small = degraded_where(small, change, np.ones(small.shape[:2], np.float32), random)
        return cv2.resize(small, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    if change in _LOOKS:
        return _LOOKS[change](image)
    return disguised(image, heads, change, random)[0] if change else image


def outcomes(trials: Trials, crushes: Sequence[Crush], grounds: Sequence[Array]) -> Iterator[tuple[str, Counter[str]]]:
    """Each trial's name, and how many crushes gave each outcome."""
    clean = (state for ground in grounds for state in trials.clean(ground, _CLEAN_HEIGHT_M))
    yield f"the ground alone, from {_CLEAN_HEIGHT_M} m", Counter(state.level.name.lower() for state in clean)
    for height_m in _FAR_HEIGHTS_M:
        yield f"from {height_m} m, none given", Counter(trials.with_no_height(crush, height_m) for crush in crushes)
    for true_m, given_m in _TRUE_AND_GIVEN_HEIGHTS_M:
        states = (trials.filling(crush, true_m, given_m) for crush in crushes)
        yield f"from {true_m} m, {given_m} m given", Counter(map(_words, states))
    heights_m = np.random.default_rng(0).uniform(*_HIDDEN_HEIGHTS_M, len(crushes))
    for name, changes in (("disguised", DISGUISES), ("hidden", COVERS)):
        filling, alone = Counter[str](), Counter[str]()
        for number, (crush, height_m) in enumerate(zip(crushes, heights_m, strict=True)):
            change, ground = changes[number % len(changes)], grounds[number % len(grounds)]
            filling[_words(trials.filling(crush, height_m, height_m, change, number))] += 1
            alone[_words(trials.on_ground(crush, height_m, ground, change, number))] += 1
        yield f"{name}, filling the view", filling
        yield f"{name}, a square of {SQUARE_M:g} m", alone


def _words(state: ZoneState) -> str:
    return state.level.name.lower() + (" with a doubt of the height" if "people's size" in state.reason else "")


def main(crowds: str, ground: str, model: str = CrowdSettings.model) -> None:
    crushes = crushes_in(read_labels(Path(crowds)))
    grounds = [read_image(path) for path in list_images(Path(ground))[: len(crushes)]]
    for name, found in outcomes(Trials(CrowdPipeline(CrowdSettings(model=model))), crushes, grounds):
        sys.stdout.write(f"{name}: {', '.join(f'{number} {outcome}' for outcome, number in found.most_common())}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
