"""A large detector turns head points into boxes for a small one to learn."""

from __future__ import annotations

import json
import os
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.common.output import prepare_output_file, write_whole
from crowd_nodes.common.progress import with_progress
from crowd_nodes.datasets.labels import read_labels
from crowd_nodes.datasets.labels.sample import Sample, heads_of
from crowd_nodes.detection.detector import DetectorSettings, load_detector
from crowd_nodes.learning.settings import TEACHER, TEACHER_THRESHOLD
from crowd_nodes.media.images import read_image

MAX_HEADS = 120  # DETR names 100 objects at most, and blurs people together well before that
MAX_HEAD_MISS = 0.45  # of a box's width


def confirm(boxes: Array, sample: Sample) -> Sample | None:
    """Keep the boxes that have a labelled head at their top. Other heads, and other boxes, become ignored regions."""
    miss = np.linalg.norm(heads_of(boxes)[:, None] - sample.points, axis=2) / np.maximum(
        boxes[:, 2:3] - boxes[:, :1], 1
    )
    box_rows, head_rows = linear_sum_assignment(np.minimum(miss, 1))
    agreed = miss[box_rows, head_rows] <= MAX_HEAD_MISS
    box_rows, head_rows = box_rows[agreed], head_rows[agreed]
    if not len(box_rows):
        return None
    kept, missed = boxes[box_rows], np.delete(sample.points, head_rows, axis=0)
    # People on one image row are about equally far away, and so equally tall.
    level = np.argsort(np.abs(missed[:, 1:] - sample.points[head_rows, 1]), axis=1)[:, :3]
    height = np.median((kept[:, 3] - kept[:, 1])[level], axis=1, keepdims=True)
    guessed = np.tile(missed, 2) + height * (-0.2, -0.1, 0.2, 0.9)
    return Sample.of_boxes(sample.image, kept, np.vstack([guessed, np.delete(boxes, box_rows, axis=0)]))


def write_pseudo_labels(
    heads: Path, out: Path, teacher_name: str = TEACHER, threshold: float = TEACHER_THRESHOLD
) -> str:
    """Write the teacher's confirmed boxes as COCO JSON, and say how many they are."""
    prepare_output_file(out)
    samples = read_labels(heads)
    teacher = load_detector(DetectorSettings(model=teacher_name, threshold=threshold))
    images, labels = [], []
    usable = [sample for sample in samples if 0 < len(sample.points) <= MAX_HEADS]
    for image_id, sample in enumerate(with_progress(usable, "pseudo-labelling")):
        labelled = confirm(teacher.detect(read_image(sample.image)).xyxy, sample)
        if labelled is None or labelled.boxes is None:
            continue
        images.append({"id": image_id, "file_name": os.path.relpath(sample.image.resolve(), out.resolve().parent)})
        for crowd, boxes in enumerate((labelled.boxes, labelled.ignored)):
            sized = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]).astype(float).round(1).tolist()
            labels += [{"image_id": image_id, "category_id": 1, "bbox": box, "iscrowd": crowd} for box in sized]
    if not images:
        raise InputError(f"{teacher_name} found none of the labelled people in images of {MAX_HEADS} heads or fewer")
    document = {
        "info": {"description": f"Boxes model-labelled by {teacher_name}, kept where they agree with a head point"},
        "categories": [{"id": 1, "name": "person"}],
        "images": images,
        "annotations": [{"id": number, **label} for number, label in enumerate(labels, 1)],
    }
    write_whole(out, json.dumps(document).encode())
    return f"wrote {sum(not label['iscrowd'] for label in labels)} model-labelled boxes to {out}"
