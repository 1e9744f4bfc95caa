"""What differs between training PDNet and training the detector: crops, loss and validation."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from torch import Tensor

from crowd_nodes.common.frame import Array
from crowd_nodes.common.settings import Settings
from crowd_nodes.crowd.localizer import Localizer, LocalizerSettings
from crowd_nodes.crowd.sparseness import Sparseness
from crowd_nodes.detection.own_yolo import OwnYolo
from crowd_nodes.evaluation import box_metrics, point_metrics
from crowd_nodes.evaluation.labels import Sample
from crowd_nodes.inference.engine import EngineSettings, Model
from crowd_nodes.inference.info import ModelInfo
from crowd_nodes.learning.box_loss import box_loss
from crowd_nodes.learning.data.box_crops import BoxCrop, BoxCrops
from crowd_nodes.learning.data.point_crops import PointCrop, PointCrops
from crowd_nodes.learning.pdnet import POINT_STRIDE
from crowd_nodes.learning.point_loss import point_loss
from crowd_nodes.learning.recipe import DataSet
from crowd_nodes.learning.settings import BoxTraining, PdnetDesign, PointTraining, YoloDesign
from crowd_nodes.media.images import read_image
from crowd_nodes.media.resizing import rescale

RECALL_WEIGHT = 1.5  # to a robot, a missed person is worse than a false one


@dataclass(frozen=True)
class Validation:
    """`merit` ranks checkpoints. `decoding` adds to the model's."""

    merit: float
    threshold: float
    figures: dict[str, float]
    decoding: dict[str, float] = dataclasses.field(default_factory=dict)


class Task(Protocol):
    info: ModelInfo
    pretrained: bool

    def draw(self, random: np.random.Generator, size_px: int) -> Any:
        """One training crop, with an `image`."""

    def loss(self, output: Any, crops: Sequence[Any]) -> Tensor: ...

    def validate(self, model: Model) -> Validation: ...


def _design(settings: Settings, kind: type[Settings]) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in kind.rules()}


def _held_out(sets: Sequence[DataSet]) -> Iterator[tuple[Array, Sample]]:
    for one in sets:
        for sample in one.validation:
            image, factors = rescale(read_image(sample.image), one.settings.validate_scale)
            yield image, sample.scaled(factors)


class PointTask:
    def __init__(self, settings: PointTraining, sets: Sequence[DataSet]) -> None:
        self._settings, self._sets, self.pretrained = settings, sets, settings.pretrained
        self._crops = PointCrops(sets, settings.seed)
        spacing_px = POINT_STRIDE // math.isqrt(settings.points_per_cell)
        decoding = {"spacing_px": spacing_px, "merge_radius_px": settings.merge_radius_px}
        self.info = ModelInfo("points", 0.5, decoding, _design(settings, PdnetDesign))

    def study(self, start: Model) -> None:
        self._crops.revisit_mistakes_of(Localizer(LocalizerSettings(), start))

    def draw(self, random: np.random.Generator, size_px: int) -> PointCrop:
        return self._crops.draw(random, size_px)

    def loss(self, output: Any, crops: Sequence[PointCrop]) -> Tensor:
        return point_loss(output, crops, self._settings)

    def validate(self, model: Model) -> Validation:
        """The threshold is the one at which the model counts as many people as there are."""
        localizer = Localizer(LocalizerSettings(), model)
        matches, megapixels = [], 0.0
        for image, sample in _held_out(self._sets):
            matches.append(
                point_metrics.match_points(localizer.locate(image, point_metrics.SCORE_FLOOR).points, sample)
            )
            megapixels += image.shape[0] * image.shape[1] / 1e6
        pooled = point_metrics.pool_matches(matches, 1.0)
        threshold = pooled.curve.unbiased_threshold(pooled.people)
        figures = point_metrics.pool_matches(matches, threshold).summary()
        own_density, crowd_density = pooled.people / megapixels, self._settings.crowd_density
        if crowd_density <= own_density or not len(pooled.curve.score):
            return Validation(figures["L-mAP"], threshold, figures)
        # The same people, standing closer, would leave less empty ground to give false points.
        crowd_threshold = pooled.curve.unbiased_threshold(pooled.people, own_density / crowd_density)
        strong_in_crowd = own_density + (crowd_density - own_density) * figures["recall"] / 100
        sparseness = Sparseness(threshold, own_density, strong_in_crowd, crowd_threshold / threshold)
        return Validation(figures["L-mAP"], crowd_threshold, figures, dataclasses.asdict(sparseness))


class BoxTask:
    pretrained = False

    def __init__(self, settings: BoxTraining, sets: Sequence[DataSet]) -> None:
        for sample in (sample for one in sets for sample in one.training + one.validation):
            box_metrics.true_boxes(sample)
        self._sets, self._crops = sets, BoxCrops(sets)
        decoding: dict[str, float] = {"long_side_px": settings.long_side_px, "short_side_px": settings.short_side_px}
        self.info = ModelInfo("boxes", 0.5, decoding, _design(settings, YoloDesign))

    def draw(self, random: np.random.Generator, size_px: int) -> BoxCrop:
        return self._crops.draw(random, size_px)

    def loss(self, output: Any, crops: Sequence[BoxCrop]) -> Tensor:
        return box_loss(output, crops)

    def validate(self, model: Model) -> Validation:
        detector = OwnYolo(model, EngineSettings(threshold=box_metrics.SCORE_FLOOR))
        found, truth = zip(*((detector.detect(image), sample) for image, sample in _held_out(self._sets)), strict=True)
        score = box_metrics.score_boxes(found, truth, 1.0)
        threshold = score.curve.best_threshold(RECALL_WEIGHT)
        figures = dataclasses.replace(score, threshold=threshold).summary()
        return Validation((figures["AP50"] + figures["AP50-95"]) / 2, threshold, figures)
