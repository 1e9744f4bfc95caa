"""Reads a whole data set: pairs its images with their label files, whatever the format."""

from __future__ import annotations

import functools
import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.datasets.labels.archive import unpacked
from crowd_nodes.datasets.labels.dronecrowd import clip_and_frame
from crowd_nodes.datasets.labels.files import ByName, files_under, kinship, nearest, with_suffix, without_previews
from crowd_nodes.datasets.labels.formats import json_files, label_studio, matlab, rows, xml_files, yolo
from crowd_nodes.datasets.labels.marks import Marked
from crowd_nodes.datasets.labels.people import CLASS_LIST, samples_of
from crowd_nodes.datasets.labels.sample import Sample
from crowd_nodes.datasets.labels.table import read_names
from crowd_nodes.media.images import IMAGE_SUFFIXES, image_size, natural_key

_PER_IMAGE_SUFFIXES = (".mat", ".xml", ".csv", ".tsv", ".txt")
_WHOLE_SET_SUFFIXES = (".json", ".xml", ".csv", ".tsv")
_SAME_PLACE_PX = 2.0


def read_labels(path: Path) -> list[Sample]:
    """Every labelled image under a folder or in a ZIP file, or every image that one label file names."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    home = path if path.is_dir() else path.absolute().parent
    if not path.is_dir() and home.name.lower() in ("annotations", "labels"):
        home = home.parent
    listed = _listed_classes(home)
    if path.is_dir() or path.suffix.lower() == ".zip":
        files = files_under(path if path.is_dir() else unpacked(path))
        images = with_suffix(files, IMAGE_SUFFIXES) or ([] if path.is_dir() else _images_under(home))
        samples = _read_files(files, images, listed, path)
    else:
        samples = samples_of(
            _read_whole_sets([path], functools.cache(lambda: ByName(_images_under(home)))), listed, path
        )
    if not samples:
        raise InputError(f"{path}: no labelled images; see docs/labels.md for the formats")
    return sorted(_one_for_each_image(samples), key=lambda sample: natural_key(str(sample.image)))


def _images_under(folder: Path) -> list[Path]:
    return with_suffix(files_under(folder), IMAGE_SUFFIXES)


def _listed_classes(folder: Path) -> list[str] | None:
    path = next((path for path in folder.iterdir() if path.name.lower() == CLASS_LIST), None)
    return None if path is None else read_names(path)


def _read_files(files: list[Path], images: list[Path], listed: list[str] | None, source: Path) -> list[Sample]:
    labels = ByName(with_suffix(files, _PER_IMAGE_SUFFIXES))
    clip_frames, others = _dronecrowd_frames(images, labels)
    classes_for = _yolo_classes(files)
    marked = [_in_pixels(_read_one(label, image, classes_for)) for label, image in _pairs(others, labels).items()]
    is_yolo = any(
        "labels" in map(str.lower, one.label_file.parts) and one.label_file.suffix.lower() == ".txt" for one in marked
    )
    index = functools.cache(lambda: ByName(images))
    if marked or clip_frames:
        taken = {one.image.stem.lower() for one in marked}
        own_json = (path for path in with_suffix(files, [".json"]) if index().exactly(path.stem))
        marked += _read_whole_sets((path for path in own_json if path.stem.lower() not in taken), index)
    else:
        marked = _read_whole_sets(with_suffix(files, _WHOLE_SET_SUFFIXES), index)
    if listed is None:
        marked = _class_zero_as_person(marked, source)
    samples = samples_of(marked, listed, source)
    if is_yolo:  # its convention: in a folder of labelled images, one with no file in `labels` has nobody in it
        labelled = {sample.image for sample in samples}
        folders = {image.parent for image in labelled}
        samples += [Sample.of_boxes(image, ()) for image in others if image not in labelled and image.parent in folders]
    return clip_frames + samples


def _dronecrowd_frames(images: list[Path], labels: ByName) -> tuple[list[Sample], list[Path]]:
    """The frames whose clip has a label file, and the other images."""
    read_clip = functools.cache(matlab.read_dronecrowd_clip)
    samples, others = [], []
    for image in images:
        numbers = clip_and_frame(image)
        if numbers and (clips := labels.like(f"{numbers[0]:05d}")):
            people = read_clip(nearest(clips, image))
            people = people[people[:, 0] == numbers[1] - 1]
            samples.append(Sample.of_points(image, people[:, 2:], people[:, 1].astype(int)))
        else:
            others.append(image)
    return samples, others


def _pairs(images: list[Path], labels: ByName) -> dict[Path, Path]:
    """The image of each label file that has one."""
    claims = defaultdict(list)
    for image in images:
        if candidates := labels.like(image.stem):
            claims[label := nearest(candidates, image)].append(image)
            claims[label] = without_previews(claims[label])
    for label, claimants in claims.items():
        if len(claimants) > 1:
            raise InputError(f"{label}: more than one image has this name, such as {claimants[1]}")
    return {label: claimants[0] for label, claimants in claims.items()}


def _yolo_classes(files: list[Path]) -> Callable[[Path], yolo.Classes | None]:
    """Sets that lie in one folder may each number their classes in their own way: the nearest list counts."""
    lists = functools.cache(lambda: {path: classes for path in files if (classes := yolo.read_classes(path))})
    in_folder = functools.cache(lambda folder: max(lists(), key=lambda path: kinship(path, folder)[0]))
    return lambda label: lists()[in_folder(label.parent)] if lists() else None


def _class_zero_as_person(marked: list[Marked], source: Path) -> list[Marked]:
    """YOLO rows whose classes no file names are people only if there is no other class."""
    for one in marked:
        if one.classes == ("0",) and any(mark.name != "0" for mark in one.marks):
            raise InputError(
                f"{one.label_file}: has classes other than 0, and no data.yaml or classes.txt names them; "
                f"or list the numbers that are people in {source / CLASS_LIST if source.is_dir() else CLASS_LIST}"
            )
    return [
        replace(one, marks=[mark._replace(name="person") for mark in one.marks]) if one.classes == ("0",) else one
        for one in marked
    ]


def _read_one(label: Path, image: Path, classes_for: Callable[[Path], yolo.Classes | None]) -> Marked:
    if label.suffix.lower() == ".mat":
        return matlab.read_heads(label, image)
    if label.suffix.lower() == ".xml":
        return xml_files.read_voc(label, image)
    return rows.read_rows(label, image, classes_for)


def _read_whole_sets(paths: Iterable[Path], index: Callable[[], ByName]) -> list[Marked]:
    """Files that name their images. Each is looked for where the file says, and then by its name."""
    found: dict[tuple[Path, Path], Marked] = {}
    for path in paths:
        for one in _read_named(path):
            image = path.parent / one.image
            image = image if os.path.isfile(image) else index().image_named(one.image, path)  # noqa: PTH113 (any name)
            earlier = found[path, image].marks if (path, image) in found else []  # one image, spelled in two ways
            placed = _in_pixels(replace(one, image=image))
            found[path, image] = replace(placed, marks=earlier + placed.marks)
    return list(found.values())


def _read_named(path: Path) -> list[Marked]:
    if path.suffix.lower() == ".json":
        return json_files.read_json(path)
    if path.suffix.lower() == ".xml":
        return xml_files.read_cvat(path)
    return label_studio.read_csv(path) or rows.read_named_points(path)


def _in_pixels(one: Marked) -> Marked:
    if not (one.marks and (one.size or one.in_percent)):
        return one
    width, height = image_size(one.image)
    if one.size and one.size != (width, height):
        drawn = "x".join(map(str, one.size))
        raise InputError(f"{one.label_file}: drawn on an image of {drawn} pixels, but {one.image} has {width}x{height}")
    if not one.in_percent:
        return one
    boxes = (np.array([mark.box for mark in one.marks]) * (width, height, width, height) / 100).tolist()
    return replace(
        one, marks=[mark._replace(box=tuple(box)) for mark, box in zip(one.marks, boxes, strict=True)], in_percent=False
    )


def _one_for_each_image(samples: list[Sample]) -> Iterable[Sample]:
    """A draft and its correction must not be mixed up, so files that label one image have to agree."""
    kept: dict[Path, Sample] = {}
    for sample in samples:
        other = kept.setdefault(sample.image, sample)
        if other is not sample and not _same_people(sample, other):
            raise InputError(
                f"{sample.image}: {other.label_file} and {sample.label_file} label it differently; "
                "name the file to read, or keep one"
            )
    return kept.values()


def _same_people(first: Sample, second: Sample) -> bool:
    if len(first.points) != len(second.points):
        return False
    return bool((np.abs(np.sort(first.points, axis=0) - np.sort(second.points, axis=0)) <= _SAME_PLACE_PX).all())
