"""What differs between training PDNet and training the detector: crops, loss and validation."""

from __future__ import annotations

import dataclasses
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from torch import Tensor

from crowd_nodes.common.frame import Array
from crowd_nodes.common.settings import Settings
from crowd_nodes.crowd.points.localizer import Localizer, LocalizerSettings
from crowd_nodes.datasets.labels import Sample
from crowd_nodes.detection.own_yolo import OwnYolo
from crowd_nodes.evaluation import box_metrics, point_metrics
from crowd_nodes.inference.engine import EngineSettings, Model
from crowd_nodes.inference.info import ModelInfo
from crowd_nodes.learning.data.box_crops import BoxCrop, BoxCrops
from crowd_nodes.learning.data.held_out import crowd_images, whole_images
from crowd_nodes.learning.data.mistakes import Aim
from crowd_nodes.learning.data.point_crops import PointCrop, PointCrops
from crowd_nodes.learning.losses.boxes import box_loss
from crowd_nodes.learning.losses.points import false_points, point_loss
from crowd_nodes.learning.networks.pdnet import POINT_STRIDE
from crowd_nodes.learning.recipe import DataSet
from crowd_nodes.learning.settings import BoxTraining, MachineSettings, PdnetDesign, PointTraining, YoloDesign
from crowd_nodes.learning.training.point_threshold import HeldOut, choose_threshold, score_held_out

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

    def draw(self, random: np.random.Generator, size_px: int, mistake: Aim | None) -> Any:
        """One training crop, with an `image`."""

    def loss(self, output: Any, crops: Sequence[Any]) -> Tensor: ...

    def mistakes(self, output: Any, crops: Sequence[Any]) -> Iterable[tuple[float, Aim]]:
        """What to come back to, and how sure the network was of it."""

    def validate(self, model: Model) -> Validation: ...


def _design(settings: Settings, kind: type[Settings]) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in kind.rules()}


class PointTask:
    def __init__(
        self, settings: PointTraining, sets: Sequence[DataSet], cache_gb: float = MachineSettings.cache_gb
    ) -> None:
        self._settings, self._sets, self.pretrained = settings, sets, settings.pretrained
        self._crops = PointCrops(sets, settings.seed, cache_gb)
        spacing_px = POINT_STRIDE // math.isqrt(settings.points_per_cell)
        decoding = {"spacing_px": spacing_px, "merge_radius_px": settings.merge_radius_px}
        decoding["soft_merge"] = int(settings.merge_radius_px > 0)
        self.info = ModelInfo("points", 0.5, decoding, _design(settings, PdnetDesign))

    def draw(self, random: np.random.Generator, size_px: int, mistake: Aim | None) -> PointCrop:
        return self._crops.draw(random, size_px, mistake)

    def mistakes(self, output: Any, crops: Sequence[PointCrop]) -> Iterable[tuple[float, Aim]]:
        return false_points(output, crops) if self._settings.revisit_mistakes else ()

    def loss(self, output: Any, crops: Sequence[PointCrop]) -> Tensor:
        return point_loss(output, crops, self._settings)

    def validate(self, model: Model) -> Validation:
        localizer, floor = Localizer(LocalizerSettings(), model), point_metrics.SCORE_FLOOR

        def held_out(image: Array, sample: Sample) -> HeldOut:
            found = localizer.locate(image, floor)
            return HeldOut(found.points, sample, image.shape[0] * image.shape[1] / 1e6, float(found.density.sum()))

        frames, crowds = [held_out(*one) for one in whole_images(self._sets)], defaultdict(list)
        for light, image, sample in crowd_images(self._sets):
            crowds[light].append(held_out(image, sample))
        threshold, sparseness = choose_threshold(frames, self._settings.crowd_density, crowds.get("day", ()))
        if sparseness and self._settings.density_branch and self._settings.count_weight:
            # In the night mosaics, the map sums to under half of the crowd.
            sparseness = dataclasses.replace(sparseness, mapped_density=self._settings.crowd_density / 2)
        counted = [
            sparseness.apply(one.points, one.megapixels, one.mapped_people) if sparseness else one.points
            for one in frames
        ]
        figures = point_metrics.score_points(counted, [one.sample for one in frames], threshold).summary()
        for light, mosaics in crowds.items():
            figures[f"crowd L-mAP, {light}"] = score_held_out(mosaics).summary()["L-mAP"]
        merit = (figures["L-mAP"] + figures.get("crowd L-mAP, day", figures["L-mAP"])) / 2
        return Validation(merit, threshold, figures, dataclasses.asdict(sparseness) if sparseness else {})


class BoxTask:
    pretrained = False

    def __init__(
        self, settings: BoxTraining, sets: Sequence[DataSet], cache_gb: float = MachineSettings.cache_gb
    ) -> None:
        for sample in (sample for one in sets for sample in one.training + one.validation):
            box_metrics.true_boxes(sample)
        self._sets, self._crops = sets, BoxCrops(sets, settings.short_side_px, cache_gb)
        decoding: dict[str, float] = {"long_side_px": settings.long_side_px, "short_side_px": settings.short_side_px}
        self.info = ModelInfo("boxes", 0.5, decoding, _design(settings, YoloDesign))

    def draw(self, random: np.random.Generator, size_px: int, mistake: Aim | None) -> BoxCrop:
        return self._crops.draw(random, size_px)

    def mistakes(self, output: Any, crops: Sequence[BoxCrop]) -> Iterable[tuple[float, Aim]]:
        return ()

    def loss(self, output: Any, crops: Sequence[BoxCrop]) -> Tensor:
        return box_loss(output, crops)

    def validate(self, model: Model) -> Validation:
        detector = OwnYolo(model, EngineSettings(threshold=box_metrics.SCORE_FLOOR))
        found, truth = zip(
            *((detector.detect(image), sample) for image, sample in whole_images(self._sets)), strict=True
        )
        score = box_metrics.score_boxes(found, truth, 1.0)
        threshold = score.curve.best_threshold(RECALL_WEIGHT)
        figures = dataclasses.replace(score, threshold=threshold).summary()
        return Validation((figures["AP50"] + figures["AP50-95"]) / 2, threshold, figures)
