"""What differs between training PDNet and training the detector: crops, loss and validation."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from torch import Tensor

from crowd_nodes.common.settings import Settings
from crowd_nodes.crowd.points.localizer import Localizer, LocalizerSettings
from crowd_nodes.detection.own_yolo import OwnYolo
from crowd_nodes.evaluation import box_metrics
from crowd_nodes.inference.engine import EngineSettings, Model
from crowd_nodes.inference.info import ModelInfo
from crowd_nodes.learning.checkpoint import Checkpoint
from crowd_nodes.learning.data.box_crops import BoxCrop, BoxCrops
from crowd_nodes.learning.data.held_out import HeldOut, held_out_images
from crowd_nodes.learning.data.mistakes import Aim
from crowd_nodes.learning.data.point_crops import PointCrop, PointCrops
from crowd_nodes.learning.losses.boxes import box_loss
from crowd_nodes.learning.losses.points import false_points, point_loss
from crowd_nodes.learning.networks.build import build_network, eager_model
from crowd_nodes.learning.networks.pdnet import POINT_STRIDE
from crowd_nodes.learning.recipe import Condition, DataSet
from crowd_nodes.learning.settings import BoxTraining, MachineSettings, PdnetDesign, PointTraining, YoloDesign
from crowd_nodes.learning.training.stitching import run_stitched
from crowd_nodes.learning.validation import rows
from crowd_nodes.learning.validation.calibration import calibrate, observe, score_observed, with_resolution
from crowd_nodes.results.scores.figures import table_lines

# What fine-tuning may lose on the drawn crowds and ground, in merit, before a checkpoint is marked down for it.
FORGIVEN_MERIT = 5.0
RECALL_WEIGHT = 1.5  # to a robot, a missed person is worse than a false one


@dataclass(frozen=True)
class Validation:
    """`merit` ranks checkpoints. `info` has the threshold and calibration with which the model got these `rows`."""

    merit: float
    info: ModelInfo
    rows: rows.Rows

    @property
    def figures(self) -> dict[str, float]:
        """The mean of each column, over the rows that have it."""
        columns = {name: [row[name] for row in self.rows.values()] for name in next(iter(self.rows.values()))}
        known = {name: [value for value in values if not math.isnan(value)] for name, values in columns.items()}
        return {name: float(np.mean(values)) if values else math.nan for name, values in known.items()}


class Task(Protocol):
    info: ModelInfo
    pretrained: bool

    def draw(self, random: np.random.Generator, size_px: int, mistake: Aim | None) -> Any:
        """One training crop, with an `image`."""

    def run(self, network: Callable[[Tensor], Any], images: Tensor) -> Any: ...

    def loss(self, output: Any, crops: Sequence[Any]) -> Tensor: ...

    def mistakes(self, output: Any, crops: Sequence[Any]) -> Iterable[tuple[float, Aim]]:
        """What to come back to, and how sure the network was of it."""

    def score(self, model: Model) -> Validation:
        """The model as it is."""

    def validate(self, model: Model) -> Validation:
        """The model with a threshold, or a calibration, chosen for it."""


def _design(settings: Settings, kind: type[Settings]) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in kind.rules()}


class PointTask:
    def __init__(
        self,
        settings: PointTraining,
        sets: Sequence[DataSet],
        conditions: Sequence[Condition] = (),
        cache_gb: float = MachineSettings.cache_gb,
    ) -> None:
        self._settings, self._sets, self._conditions, self.pretrained = settings, sets, conditions, settings.pretrained
        self._crops = PointCrops(sets, settings.seed, cache_gb, settings.rehearsal)
        self._drawn = list(self._crops.drawn_images()) if settings.rehearsal else []
        self._first_drawn_merit: float | None = None
        spacing_px = POINT_STRIDE // math.isqrt(settings.points_per_cell)
        decoding = {"spacing_px": spacing_px, "merge_radius_px": settings.merge_radius_px}
        self.info = ModelInfo("points", 0.5, decoding, _design(settings, PdnetDesign))

    def draw(self, random: np.random.Generator, size_px: int, mistake: Aim | None) -> PointCrop:
        return self._crops.draw(random, size_px, mistake)

    def mistakes(self, output: Any, crops: Sequence[PointCrop]) -> Iterable[tuple[float, Aim]]:
        return false_points(output, crops) if self._settings.revisit_mistakes else ()

    def run(self, network: Callable[[Tensor], Any], images: Tensor) -> Any:
        return run_stitched(network, images) if self._settings.stitch else network(images)

    def loss(self, output: Any, crops: Sequence[PointCrop]) -> Tensor:
        return point_loss(output, crops, self._settings)

    def score(self, model: Model) -> Validation:
        return self._ranked(model, rows.score_model(Localizer(LocalizerSettings(), model), self._images()))

    def validate(self, model: Model) -> Validation:
        # One site's few images would make a calibration that holds for that site alone.
        if self._settings.retain and model.info.is_calibrated:
            return self.score(model)
        observed = observe(model, self._images())
        calibrated = with_resolution(Model(calibrate(model.info, observed), model.run), self._sets)
        return self._ranked(calibrated, score_observed(calibrated, observed))

    def _images(self) -> Iterator[HeldOut]:
        yield from held_out_images(self._sets, self._conditions)
        yield from self._drawn

    def _ranked(self, model: Model, table: rows.Rows) -> Validation:
        """Drawn images are rehearsed, so a gain on them means little. A loss against the first model scored counts."""
        drawn = {one.condition for one in self._drawn}
        merit = rows.merit({name: row for name, row in table.items() if name not in drawn})
        if drawn:
            drawn_merit = rows.merit({name: table[name] for name in drawn})
            self._first_drawn_merit = self._first_drawn_merit or drawn_merit
            merit -= max(self._first_drawn_merit - drawn_merit - FORGIVEN_MERIT, 0)
        return Validation(merit, model.info, table)


class BoxTask:
    pretrained = False

    def __init__(
        self,
        settings: BoxTraining,
        sets: Sequence[DataSet],
        conditions: Sequence[Condition] = (),
        cache_gb: float = MachineSettings.cache_gb,
    ) -> None:
        for sample in (sample for one in sets for sample in one.training + one.validation):
            box_metrics.true_boxes(sample)
        self._sets, self._conditions = sets, conditions
        self._crops = BoxCrops(sets, settings.short_side_px, cache_gb)
        decoding: dict[str, float] = {"long_side_px": settings.long_side_px, "short_side_px": settings.short_side_px}
        self.info = ModelInfo("boxes", 0.5, decoding, _design(settings, YoloDesign))

    def draw(self, random: np.random.Generator, size_px: int, mistake: Aim | None) -> BoxCrop:
        return self._crops.draw(random, size_px)

    def mistakes(self, output: Any, crops: Sequence[BoxCrop]) -> Iterable[tuple[float, Aim]]:
        return ()

    def run(self, network: Callable[[Tensor], Any], images: Tensor) -> Any:
        return network(images)

    def loss(self, output: Any, crops: Sequence[BoxCrop]) -> Tensor:
        return box_loss(output, crops)

    def score(self, model: Model) -> Validation:
        return self._validation(model, self._pooled(model), model.info.threshold)

    def validate(self, model: Model) -> Validation:
        score = self._pooled(model)
        return self._validation(model, score, round(score.curve.best_threshold(RECALL_WEIGHT), 4))

    def _pooled(self, model: Model) -> box_metrics.BoxScore:
        detector = OwnYolo(model, EngineSettings(threshold=box_metrics.SCORE_FLOOR))
        images = (one for one in held_out_images(self._sets, self._conditions) if one.sample.boxes is not None)
        found, truth = zip(*((detector.detect(one.image), one.sample) for one in images), strict=True)
        return box_metrics.score_boxes(found, truth, 1.0)

    def _validation(self, model: Model, score: box_metrics.BoxScore, threshold: float) -> Validation:
        figures = dataclasses.replace(score, threshold=threshold).summary()
        info = dataclasses.replace(model.info, threshold=threshold)
        return Validation((figures["AP50"] + figures["AP50-95"]) / 2, info, {"all": figures})


def plain_task(name: str, sets: Sequence[DataSet], conditions: Sequence[Condition]) -> Task:
    """For a finished model. It does without pasted crowds, which take longer to prepare than all the rest."""
    plain = [dataclasses.replace(one, settings=dataclasses.replace(one.settings, compose=0.0)) for one in sets]
    return (
        PointTask(PointTraining(), plain, conditions) if name == "points" else BoxTask(BoxTraining(), plain, conditions)
    )


def recalibrated(
    stored: Checkpoint, sets: Sequence[DataSet], conditions: Sequence[Condition], say: Callable[[str], None]
) -> Checkpoint:
    """The same weights, validated again. A points model of format 1 or 2 gains probabilities this way."""
    model = eager_model(build_network(stored.info, stored.weights), stored.info)
    result = plain_task(stored.info.task, sets, conditions).validate(model)
    say("\n".join(table_lines(result.rows)))
    return dataclasses.replace(stored, info=result.info)
