"""A graph's outputs compared with the labels of the same frames."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from crowd_nodes.common.boxes import Boxes, Verdict
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.points import Points
from crowd_nodes.datasets.bags.footage import Footage, output_topic
from crowd_nodes.datasets.bags.truth import Truth
from crowd_nodes.datasets.stereo.labels import Targets
from crowd_nodes.evaluation.box_metrics import score_boxes
from crowd_nodes.evaluation.point_metrics import score_points
from crowd_nodes.evaluation.ranking import Curve
from crowd_nodes.evaluation.stereo.scoring import VerdictScore, match_targets, score_verdicts
from crowd_nodes.media.bags.contents import message_boxes, message_points

# A node publishes only what passes its threshold, so everything that it publishes counts.
_ALL_COUNT = 0.0
# Dismissing a person is the one error that the ground graph must not make, so such frames head the list.
_DISMISSAL_WEIGHT = 1000


@dataclass(frozen=True, eq=False)
class Output:
    """What a graph published for one frame."""

    found: Points | Boxes
    fault: str

    @classmethod
    def of(cls, message: Any) -> Output:
        return cls(message_boxes(message) if hasattr(message, "boxes") else message_points(message), message.fault)


@dataclass(frozen=True, eq=False)
class ScoredFrame:
    """`errors` counts missed and false people and wrong verdicts; `rank` orders the worst frames."""

    number: int
    output: Output
    truth: Truth
    errors: int
    rank: float


@dataclass(frozen=True, eq=False)
class BagScore:
    figures: dict[str, float]
    frames: list[ScoredFrame]
    curve: Curve
    verdicts: VerdictScore | None


def recorded_outputs(footage: Footage, topic: str = "") -> dict[int, Output]:
    """The results that the bag holds, by frame number."""
    messages = footage.messages_by_frame(output_topic(footage.bag, footage.graph, topic))
    return {number: Output.of(message) for number, message in messages.items()}


def score_bag(footage: Footage, outputs: Mapping[int, Output], truths: Mapping[int, Truth]) -> BagScore:
    """Score the frames that have both an output and labels, and count those that lack either."""
    numbers = sorted(outputs.keys() & truths.keys())
    if not numbers:
        raise InputError(f"{footage.bag.path}: no frame has both labels and a result")
    found: list[Any] = [outputs[number].found for number in numbers]
    samples = [truths[number].sample for number in numbers]
    figures: dict[str, float] = {
        "frames": len(footage.stamps_ns),
        "frames_scored": len(numbers),
        "frames_without_labels": len(footage.stamps_ns) - len(truths),
        "frames_without_result": len(footage.stamps_ns) - len(outputs),
        "frames_with_fault": sum(bool(output.fault) for output in outputs.values()),
    }
    detection = (score_points if footage.graph == "uav" else score_boxes)(found, samples, _ALL_COUNT)
    figures |= detection.summary()
    verdicts, mistaken = None, np.zeros((len(numbers), 2), int)
    if footage.graph == "ground":
        targets = [truths[number].targets or Targets.of() for number in numbers]
        verdicts = score_verdicts(found, targets)
        figures |= verdicts.summary()
        mistaken = np.array([_mistaken(*frame) for frame in zip(found, targets, strict=True)])
    errors = detection.errors + mistaken.sum(axis=1)
    ranks = errors + _DISMISSAL_WEIGHT * mistaken[:, 0]
    frames = [
        ScoredFrame(number, outputs[number], truths[number], int(count), float(rank))
        for number, count, rank in zip(numbers, errors, ranks, strict=True)
    ]
    return BagScore(figures, frames, detection.curve, verdicts)


def _mistaken(boxes: Boxes, targets: Targets) -> tuple[int, int]:
    """How many people were called pictures, and how many pictures people."""
    outcome, _ = match_targets(boxes, targets)
    return int((outcome[targets.real] == Verdict.PSEUDO).sum()), int((outcome[~targets.real] == Verdict.REAL).sum())
