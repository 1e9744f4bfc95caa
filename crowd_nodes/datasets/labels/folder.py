"""Finds a data set's images and label files, and pairs them."""

from __future__ import annotations

import dataclasses
import functools
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath

import yaml

from crowd_nodes.common.errors import InputError
from crowd_nodes.datasets.labels import structured_formats, text_formats
from crowd_nodes.datasets.labels.dronecrowd import clip_and_frame
from crowd_nodes.datasets.labels.sample import Sample
from crowd_nodes.datasets.labels.table import read_text
from crowd_nodes.detection.classes import person_classes
from crowd_nodes.media.images import IMAGE_SUFFIXES, natural_key

_PER_IMAGE_SUFFIXES = (".mat", ".xml", ".csv", ".tsv", ".txt")
# Folders of public sets whose files share the images' names but are neither photographs to learn nor labels.
_SIDE_FOLDERS = {"segmentationclass", "segmentationobject", "imagesets", "pedmasks", "calib", "image_3", "__macosx"}


def read_labels(path: Path) -> list[Sample]:
    """Every labelled image under a folder, or every image that a COCO JSON or `name,x,y` table names."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    samples = _read_folder(path) if path.is_dir() else _read_whole_set(path, None)
    if not samples:
        raise InputError(f"{path}: no labelled images; see docs/training.md for the formats")
    return sorted(samples, key=lambda sample: natural_key(str(sample.image)))


def _files_under(root: Path) -> list[Path]:
    found: list[Path] = []
    for folder, subfolders, names in os.walk(root, followlinks=True):
        subfolders[:] = [name for name in subfolders if name[0] != "." and name.lower() not in _SIDE_FOLDERS]
        found += [Path(folder, name) for name in names if name[0] != "."]
    return sorted(found)


def _by_stem(paths: Iterable[Path]) -> dict[str, list[Path]]:
    index = defaultdict(list)
    for path in paths:
        index[path.stem.lower().removeprefix("gt_")].append(path)
    return index


def _nearest(candidates: Sequence[Path], to: Path) -> Path:
    """Sets reuse names between splits: take the file whose folders have most in common with the other's."""

    def kinship(path: Path) -> tuple[int, int]:
        shared = os.path.commonpath([path.absolute(), to.absolute()])
        return len(Path(shared).parts), len(set(path.parent.parts) & set(to.parent.parts))

    ranked = sorted(candidates, key=kinship, reverse=True)
    if len(ranked) > 1 and kinship(ranked[0]) == kinship(ranked[1]):
        raise InputError(f"{to}: could belong with {ranked[0]} or with {ranked[1]}; keep one")
    return ranked[0]


def _read_folder(root: Path) -> list[Sample]:
    files = _files_under(root)
    images = [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES]
    labels = _by_stem(path for path in files if path.suffix.lower() in _PER_IMAGE_SUFFIXES)
    read_clip = functools.cache(structured_formats.read_dronecrowd_clip)
    yolo_classes = functools.cache(lambda: _yolo_person_classes(files))
    samples, unlabelled, used = [], [], set()
    for image in images:
        numbers = clip_and_frame(image)
        if numbers and (clips := labels.get(f"{numbers[0]:05d}")):
            rows = read_clip(_nearest(clips, image))
            rows = rows[rows[:, 0] == numbers[1] - 1]
            samples.append(Sample.of_points(image, rows[:, 2:], rows[:, 1].astype(int)))
        elif candidates := labels.get(image.stem.lower().removeprefix("gt_")):
            label = _nearest(candidates, image)
            if label in used:
                raise InputError(f"{label}: more than one image has this name, such as {image}")
            used.add(label)
            sample = _read_one(label, image, yolo_classes() if label.suffix.lower() == ".txt" else None)
            samples.append(dataclasses.replace(sample, label_file=label))
        else:
            unlabelled.append(image)
    if not samples:
        whole_sets = [path for path in files if path.suffix.lower() in (".json", ".csv", ".tsv")]
        found = (sample for path in whole_sets for sample in _read_whole_set(path, images))
        return list({sample.image: sample for sample in found}.values())
    # YOLO's convention: in a folder of labelled images, one with no file in `labels` has nobody in it.
    if any("labels" in map(str.lower, path.parts) and path.suffix.lower() == ".txt" for path in used):
        folders = {sample.image.parent for sample in samples}
        samples += [Sample.of_boxes(image, ()) for image in unlabelled if image.parent in folders]
    return samples


def _read_one(label: Path, image: Path, yolo_classes: frozenset[int] | None) -> Sample:
    if label.suffix.lower() == ".mat":
        return structured_formats.read_shanghaitech(label, image)
    if label.suffix.lower() == ".xml":
        return structured_formats.read_voc(label, image)
    return text_formats.read_rows(label, image, yolo_classes)


def _read_whole_set(path: Path, images: list[Path] | None) -> list[Sample]:
    """Images are looked for where the file says, then by name among `images`, or else around the file."""

    @functools.cache
    def index() -> dict[str, list[Path]]:
        folder = path.absolute().parent
        root = folder.parent if folder.name.lower() in ("annotations", "labels") else folder
        return _by_stem(images or (file for file in _files_under(root) if file.suffix.lower() in IMAGE_SUFFIXES))

    def locate(name: Path) -> Path:
        if (path.parent / name).is_file():
            return path.parent / name
        written = PureWindowsPath(name)  # reads either kind of slash
        stem = written.stem if written.suffix.lower() in IMAGE_SUFFIXES else written.name
        if not (candidates := index().get(stem.lower())):
            raise InputError(f"{path}: names the image {name}, which is not there")
        return _nearest(candidates, path)

    if path.suffix.lower() == ".json":
        found = structured_formats.read_coco(path)
        return [dataclasses.replace(one, image=locate(one.image), label_file=path) for one in found]
    points: dict[Path, list[list[float]]] = defaultdict(list)
    for name, rows in text_formats.read_named_points(path).items():
        points[locate(Path(name))] += rows  # one image may be spelled in several ways
    return [dataclasses.replace(Sample.of_points(image, rows), label_file=path) for image, rows in points.items()]


def _yolo_person_classes(files: list[Path]) -> frozenset[int] | None:
    for path in files:
        if path.name.lower() in ("classes.txt", "obj.names"):
            names = dict(enumerate(filter(None, map(str.strip, read_text(path).splitlines()))))
        elif path.suffix.lower() in (".yaml", ".yml") and (listed := _yaml_names(path)):
            names = listed
        else:
            continue
        return frozenset(person_classes(names, str(path)))
    return None


def _yaml_names(path: Path) -> dict[int, str] | None:
    try:
        document = yaml.safe_load(read_text(path))
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not YAML: {error}") from error
    names = document.get("names") if isinstance(document, dict) else None
    return dict(enumerate(names)) if isinstance(names, list) else names if isinstance(names, dict) else None
