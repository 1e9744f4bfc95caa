"""The labels of a bag's frames, from one of its topics or from a file."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from crowd_nodes.common.boxes import Verdict
from crowd_nodes.common.errors import InputError
from crowd_nodes.datasets.bags.footage import RESULTS, Footage
from crowd_nodes.datasets.labels import Sample, read_labels
from crowd_nodes.datasets.labels.formats.label_studio import read_csv
from crowd_nodes.datasets.labels.formats.rows import read_named_points
from crowd_nodes.datasets.labels.formats.xml_files import read_cvat
from crowd_nodes.datasets.labels.people import samples_of
from crowd_nodes.datasets.labels.tracks import read_tracks
from crowd_nodes.datasets.stereo.labels import Targets, read_targets
from crowd_nodes.media.bags.contents import message_boxes, message_points
from crowd_nodes.media.images import IMAGE_SUFFIXES, natural_key

LABELS_TOPIC = "/labels"
IGNORED_SUFFIX = "/ignored"
NAMES_TOPIC = "/labels/names"


@dataclass(frozen=True, eq=False)
class Truth:
    """One frame's people. For the ground graph, `targets` say which of the same boxes are pictures."""

    sample: Sample
    targets: Targets | None = None

    @classmethod
    def of_targets(cls, name: str, targets: Targets) -> Truth:
        known_m = targets.distance_m if np.isfinite(targets.distance_m).any() else None
        return cls(dataclasses.replace(Sample.of_boxes(Path(name), targets.xyxy), distance_m=known_m), targets)

    @classmethod
    def of_people(cls, sample: Sample) -> Truth:
        """A detector's labels: every box is a real person."""
        if sample.boxes is None:
            raise InputError(f"{sample.image}: its labels are points, and the ground graph is scored on boxes")
        distance_m = np.nan if sample.distance_m is None else sample.distance_m
        return cls(sample, Targets.of(sample.boxes, True, distance_m))


def read_truth(footage: Footage, labels: str) -> dict[int, Truth]:
    """By frame number. `labels` is a file, a folder or a topic; if empty, the bag's topic named labels."""
    path = Path(labels).expanduser()
    if not (labels and path.exists()):
        return _from_topic(footage, labels)
    if footage.graph == "uav" and _holds_tracks(path):
        frames = read_tracks(path)[: len(footage.stamps_ns)]
        return {number: Truth(Sample.of_points(Path(), people.xy)) for number, people in enumerate(frames)}
    truths = named_truths(path, footage.graph)
    numbers = _frame_numbers(footage, [truth.sample.image.name for truth in truths], path)
    return {number: truth for number, truth in zip(numbers, truths, strict=True) if number is not None}


def named_truths(path: Path, graph: str) -> list[Truth]:
    """Labels that go by an image's name, in natural order. A table needs no images beside it."""
    is_table = path.is_file() and not _is_export(path)
    if graph == "ground" and is_table:
        truths = [Truth.of_targets(name, targets) for name, targets in read_targets(path).items()]
    elif is_table and (table := read_named_points(path)):
        named = [dataclasses.replace(one, image=Path(PureWindowsPath(one.image).name)) for one in table]
        truths = [Truth(sample) for sample in samples_of(named, None, path)]
    else:
        return [(Truth.of_people if graph == "ground" else Truth)(sample) for sample in read_labels(path)]
    return sorted(truths, key=lambda truth: natural_key(truth.sample.image.name))


def name_key(name: str) -> str:
    """Labels name an image with or without its ending, in any letter case."""
    return (Path(name).stem if Path(name).suffix.lower() in IMAGE_SUFFIXES else name).casefold()


def _is_export(path: Path) -> bool:
    """Whether a file is a labelling tool's, which `read_labels` reads with its images."""
    suffix = path.suffix.lower()
    return suffix in (".json", ".zip") or bool(
        (suffix == ".xml" and read_cvat(path)) or (suffix == ".csv" and read_csv(path))
    )


def _holds_tracks(path: Path) -> bool:
    if not path.is_file() or _is_export(path):
        return False
    return path.suffix.lower() in (".mat", ".xml") or not read_named_points(path)


def _frame_numbers(footage: Footage, names: list[str], path: Path) -> list[int | None]:
    keys, count = [name_key(name) for name in names], len(footage.stamps_ns)
    if NAMES_TOPIC in footage.bag.topics:
        named = footage.by_frame((record.time_ns, record.message.data) for record in footage.bag.messages(NAMES_TOPIC))
        known = {name_key(name): number for number, name in named.items()}
        if len(known) < len(named):
            raise InputError(f"{footage.bag.path}: two of its frames have one name: use its {LABELS_TOPIC} topic")
        if known.keys() & set(keys):
            return [known.get(key) for key in keys]
    elif len(keys) == count:
        return list(range(count))
    elif all(key.isdecimal() for key in keys):
        by_number = {stamp_ns: number for number, stamp_ns in enumerate(footage.stamps_ns)} | dict(
            enumerate(range(count))
        )
        if all(int(key) in by_number for key in keys):
            return [by_number[int(key)] for key in keys]
    raise InputError(
        f"{path}: its {len(keys)} images, such as {names[0]}, cannot be matched to the {count} frames of "
        f"{footage.bag.path}: label every frame, or name each by its number from 0 or its stamp in nanoseconds"
    )


def _from_topic(footage: Footage, wanted: str) -> dict[int, Truth]:
    bag = footage.bag
    topics = bag.topics_of(RESULTS[footage.graph][0])
    if not wanted and not (topics := [topic for topic in topics if f"/{topic}".endswith(LABELS_TOPIC)]):
        raise InputError(f"{bag.path}: the bag has no {LABELS_TOPIC} topic: give --labels, a file or a topic")
    if wanted and wanted.strip("/") not in (topic.strip("/") for topic in topics):
        raise InputError(f"{wanted}: no such file, nor a topic of labels in {bag.path} ({', '.join(topics) or 'none'})")
    topic = bag.choose(topics, "label", wanted)
    ignored = footage.by_frame((each.stamp_ns, each.message) for each in bag.messages(topic + IGNORED_SUFFIX))
    truths = {number: _of_message(message) for number, message in footage.messages_by_frame(topic).items()}
    for number in truths.keys() & ignored.keys():
        sample = dataclasses.replace(truths[number].sample, ignored=message_boxes(ignored[number]).xyxy)
        truths[number] = Truth(sample, truths[number].targets)
    return truths


def _of_message(message: Any) -> Truth:
    if not hasattr(message, "boxes"):
        return Truth(Sample.of_points(Path(), message_points(message).xy))
    boxes = message_boxes(message)
    distance_m = [box.distance if box.distance > 0 else np.nan for box in message.boxes]
    return Truth.of_targets("", Targets.of(boxes.xyxy, boxes.verdict != Verdict.PSEUDO, distance_m, boxes.reason))
