"""Labelled images as a bag that `eval bag` scores and `ros2 bag play` plays."""

from __future__ import annotations

import array
import contextlib
import dataclasses
import math
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header, String

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.boxes import Boxes, Verdict
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.common.points import Points
from crowd_nodes.common.progress import with_progress
from crowd_nodes.datasets.bags.truth import IGNORED_SUFFIX, LABELS_TOPIC, NAMES_TOPIC, Truth, name_key, named_truths
from crowd_nodes.datasets.labels import read_labels
from crowd_nodes.datasets.stereo.labels import Targets
from crowd_nodes.media.bags.writer import BagWriter
from crowd_nodes.media.images import encode_image
from crowd_nodes.media.sources import ImageSource
from crowd_nodes.msg import FrameDetails, LabeledBoxes
from crowd_nodes.ros.base.subscriptions import type_name
from crowd_nodes.ros.ground.topics import INFO_TOPICS, OWN_FRAME_ID, RECTIFIED_TOPICS
from crowd_nodes.ros.messages import conversions
from crowd_nodes.ros.messages.boxes import to_labeled_boxes
from crowd_nodes.ros.messages.pairs import to_pair_details
from crowd_nodes.stereo.pairs.rectification import RectificationSettings, Rectifiers
from crowd_nodes.stereo.pairs.sources import PairingSettings, StereoSource, open_pairs
from crowd_nodes.stereo.pipeline import rectifiers_for

# ROS takes a stamp of zero for one that was never set.
_START_NS = 10**9
# The left images, right images, calibration and labels of `simulate`'s folders, and of KITTI's.
_STEREO_LAYOUTS = (("left", "right", ".", "labels.csv"), ("image_2", "image_3", "calib", "."))


def write_labelled_bag(path: Path, folder: Path, labels: Path | None, calib: Sequence[Path], fps: float) -> int:
    """A stereo set, or else images with head points. Gives the number of frames."""
    layouts = ([folder / name for name in layout] for layout in _STEREO_LAYOUTS)
    if layout := next((paths for paths in layouts if paths[0].is_dir() and paths[1].is_dir()), None):
        left, right, calibration, label_place = layout
        truths = named_truths(labels or (label_place if label_place.exists() else folder), "ground")
        with open_pairs(str(left), str(right), PairingSettings(), fps) as source:
            rectifiers = rectifiers_for(source, calib or [calibration], RectificationSettings())
            return write_stereo_bag(path, source, rectifiers, truths)
    if calib:
        raise InputError(f"{folder}: --calib is for a stereo set, and this has no left/ and right/")
    return write_crowd_bag(path, [Truth(sample) for sample in read_labels(labels or folder)], fps)


def write_crowd_bag(path: Path, truths: Sequence[Truth], fps: float = math.nan) -> int:
    """The images with their head points. Gives the number of frames."""
    source = ImageSource([truth.sample.image for truth in truths], fps)
    with _new_bag(path) as bag:
        for frame in with_progress(source, "writing", len(truths)):
            truth = truths[frame.index]
            header, sample = conversions.make_header(_START_NS + frame.stamp_ns, "camera_optical"), truth.sample
            labels = conversions.to_crowd_points(Points.of(sample.points, None, sample.track_ids), frame, header)
            messages = {
                "/camera/image_raw/compressed": _lossless(frame.image, header, sample.image),
                "/camera/frame_details": FrameDetails(header=header, is_still=frame.is_still),
                LABELS_TOPIC: labels,
            }
            _write(bag, header, messages | _beside_labels(frame, truth, header))
        if source.problem:
            raise InputError(source.problem)
    return len(truths)


def write_stereo_bag(path: Path, source: StereoSource, rectifiers: Rectifiers, truths: Sequence[Truth]) -> int:
    """The pairs, rectified as their labels are, with calibration. Gives the number of frames."""
    by_name = {name_key(truth.sample.image.name): truth for truth in truths}
    frames = labelled = 0
    with _new_bag(path) as bag:
        for raw in with_progress(source, "writing", source.length):
            rectifier = rectifiers.for_frame(raw)
            pair, header = rectifier.pair(raw), conversions.make_header(_START_NS + raw.stamp_ns, OWN_FRAME_ID)
            messages: dict[str, Any] = {"/stereo/details": to_pair_details(pair, header)}
            for topic, camera in zip(INFO_TOPICS, rectifier.rig.cameras(), strict=True):
                messages[f"/{topic}"] = conversions.to_camera_info(camera, header)
            for topic, image in zip(RECTIFIED_TOPICS, (pair.image, pair.right), strict=True):
                if image is not None:
                    messages[f"/{topic}/compressed"] = _lossless(image, header)
            truth = by_name.get(name_key(pair.name))
            if truth and truth.targets is not None:
                messages[LABELS_TOPIC] = _label_boxes(truth.targets, rectifier.rig, header)
            _write(bag, header, messages | _beside_labels(pair, truth, header))
            frames, labelled = frames + 1, labelled + (truth is not None)
        if not labelled:
            raise InputError(f"{source.name}: no image has the name of a label, such as {truths[0].sample.image.name}")
    return frames


@contextlib.contextmanager
def _new_bag(path: Path) -> Iterator[BagWriter]:
    """Half a data set would be scored as a whole one, so a failure leaves no bag."""
    bag = BagWriter(path)
    try:
        with bag:
            yield bag
    except BaseException:
        shutil.rmtree(path)
        raise


def _write(bag: BagWriter, header: Header, messages: dict[str, Any]) -> None:
    for topic, message in messages.items():
        bag.write(topic, type_name(type(message)), conversions.stamp_ns(header), serialize_message(message))


def _lossless(image: Array, header: Header, file: Path | None = None) -> CompressedImage:
    """A JPEG goes in as it is, and anything else as PNG, so the bag scores as the folder does."""
    if file and file.suffix.lower() in (".jpg", ".jpeg"):
        kind, data = "jpeg", file.read_bytes()
    else:
        kind, data = "png", encode_image(image, ".png")
    return CompressedImage(header=header, format=f"bgr8; {kind} compressed bgr8", data=array.array("B", data))


def _beside_labels(frame: Frame, truth: Truth | None, header: Header) -> dict[str, Any]:
    messages: dict[str, Any] = {NAMES_TOPIC: String(data=frame.name.encode(errors="replace").decode())}
    if truth and len(truth.sample.ignored):
        messages[LABELS_TOPIC + IGNORED_SUFFIX] = to_labeled_boxes(Boxes.of(truth.sample.ignored), header)
    return messages


def _label_boxes(targets: Targets, rig: RectifiedRig, header: Header) -> LabeledBoxes:
    """A label's distance puts it on the ray through its box's centre."""
    rays = rig.triangulate(targets.xyxy.reshape(-1, 2, 2).mean(axis=1), rig.disparity_px(np.ones(len(targets))))
    boxes = dataclasses.replace(
        Boxes.of(targets.xyxy),
        verdict=np.where(targets.real, Verdict.REAL, Verdict.PSEUDO),
        reason=targets.case,
        position_m=rays * (targets.distance_m / np.linalg.norm(rays, axis=1))[:, None],
    )
    return to_labeled_boxes(boxes, header)
