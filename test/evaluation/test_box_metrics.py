import dataclasses
from pathlib import Path

import numpy as np
import pytest

from crowd_nodes.common.boxes import Boxes
from crowd_nodes.common.errors import InputError
from crowd_nodes.datasets.labels.sample import Sample, corners_of
from crowd_nodes.evaluation.box_metrics import score_boxes


@pytest.mark.parametrize("seed", range(4))
def test_average_precision_is_that_of_pycocotools(seed):
    coco = pytest.importorskip("pycocotools.coco")
    from pycocotools.cocoeval import COCOeval

    random = np.random.default_rng(seed)
    found, truth, labels, results = [], [], [], []
    for image in range(12):
        people, crowds = (random.uniform((0, 0, 20, 40), (150, 80, 60, 120), (random.integers(n), 4)) for n in (7, 2))
        near = np.repeat(np.vstack([people, crowds * (1, 1, 0.5, 0.5)]), 2, axis=0)
        boxes = np.vstack([near + random.normal(0, 3, near.shape), random.uniform(20, 99, (2, 4))])
        found.append(Boxes.of(corners_of(boxes), random.random(len(boxes))))
        truth.append(Sample.of_boxes(Path("a.jpg"), corners_of(people), corners_of(crowds)))
        common = {"image_id": image, "category_id": 1}
        for crowd, group in enumerate((people, crowds)):
            labels += [{**common, "bbox": box, "iscrowd": crowd, "area": 999} for box in group.tolist()]
        results += [{**common, "bbox": list(box), "score": s} for box, s in zip(boxes, found[-1].score, strict=True)]
    reference = coco.COCO()
    reference.dataset = {
        "info": {},
        "images": [{"id": image} for image in range(12)],
        "categories": [{"id": 1}],
        "annotations": [{**label, "id": number} for number, label in enumerate(labels, 1)],
    }
    reference.createIndex()
    official = COCOeval(reference, reference.loadRes(results), "bbox")
    official.evaluate(), official.accumulate(), official.summarize()

    figures = score_boxes(found, truth, 0).summary()
    assert [figures["AP50-95"], figures["AP50"]] == pytest.approx(100 * official.stats[:2])
    assert figures["recall"] == pytest.approx(100 * official.eval["recall"][0, 0, 0, -1])


def test_near_recall_counts_confident_boxes_on_near_people():
    corners = [(0, 0, 10, 30), (20, 0, 30, 30), (40, 0, 50, 30)]
    sample = dataclasses.replace(Sample.of_boxes(Path("a.jpg"), corners), distance_m=np.array([5, 14, 30]))
    score = score_boxes([Boxes.of(corners, [0.9, 0.2, 0.9])], [sample], 0.5)
    assert (score.summary()["near recall"], score.errors.tolist()) == (50, [1])


def test_a_rider_inside_a_cyclists_box_is_counted_apart():
    cyclists = Sample.of_boxes(Path("a.jpg"), [(0, 0, 100, 100), (200, 0, 300, 100)])
    rider_and_wheel = Boxes.of([(30, 0, 70, 80), (200, 60, 240, 100)])
    figures = score_boxes(
        [rider_and_wheel], [dataclasses.replace(cyclists, distance_m=np.array([5, 5]))], 0.5
    ).summary()
    assert (figures["near recall"], figures["near recall, riders"]) == (0, 50)


def test_point_labels_cannot_score_a_detector():
    with pytest.raises(InputError, match="its labels are points"):
        score_boxes([Boxes.of()], [Sample.of_points(Path("a.jpg"), [(1, 1)])], 0.5)
