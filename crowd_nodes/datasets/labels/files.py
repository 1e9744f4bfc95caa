"""Finds a data set's files, and the image that a label belongs with."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.images import IMAGE_SUFFIXES

# Folders of public sets whose files share the images' names but are neither photographs to learn nor labels.
_SIDE_FOLDERS = {"segmentationclass", "segmentationobject", "imagesets", "pedmasks", "calib", "image_3", "__macosx"}
_PREVIEW = re.compile(r"visuali[sz]|preview|thumb|overlay|annotat|mask|density|segment|(^|[^a-z])vi[sz]($|[^a-z])")
# What sets put round an image's name in a label file's, and what Label Studio puts in front of an upload's.
_DECORATION = re.compile(r"^gt_|_ann$|^[0-9a-f]{8}(-|__)(?=.)")


def files_under(root: Path) -> list[Path]:
    found: list[Path] = []
    for folder, subfolders, names in os.walk(root, followlinks=True):
        above = {parent.resolve() for parent in (Path(folder), *Path(folder).parents)}
        subfolders[:] = [
            name
            for name in subfolders
            if name[0] != "." and name.lower() not in _SIDE_FOLDERS and Path(folder, name).resolve() not in above
        ]
        found += [Path(folder, name) for name in names if name[0] != "."]
    return sorted(found)


def with_suffix(paths: Iterable[Path], suffixes: Iterable[str]) -> list[Path]:
    wanted = set(suffixes)
    return [path for path in paths if path.suffix.lower() in wanted]


class ByName:
    """Files by their name, in any letter case and without its suffix."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._exact: dict[str, list[Path]] = defaultdict(list)
        self._plain: dict[str, list[Path]] = defaultdict(list)
        for path in paths:
            self._exact[path.stem.lower()].append(path)
            self._plain[_plain(path.stem)].append(path)

    def exactly(self, stem: str) -> list[Path]:
        return self._exact.get(stem.lower(), [])

    def like(self, stem: str) -> list[Path]:
        """Also the files that have this name with a decoration, or without the one that it has."""
        decorated = [path for path in self._plain.get(stem.lower(), []) if path.stem.lower() != stem.lower()]
        return self.exactly(stem) + decorated or self.exactly(_plain(stem))

    def image_named(self, name: Path, label: Path) -> Path:
        written = PureWindowsPath(name)  # reads either kind of slash
        stem = written.stem if written.suffix.lower() in IMAGE_SUFFIXES else written.name
        if not (candidates := self.exactly(stem) or self.like(stem.replace(" ", "_")) or self.like(stem)):
            raise InputError(f"{label}: names the image {name}, which is not there")
        # The folders that the label names tell apart the images of one name.
        ending = [path for path in candidates if path.parts[-len(written.parts) :] == written.parts]
        return nearest(without_previews(ending or candidates), label)


def _plain(stem: str) -> str:
    return _DECORATION.sub("", stem.lower()).replace(" ", "_")


def without_previews(images: Sequence[Path]) -> list[Path]:
    """Of images that share a name, not those in a folder of copies with the labels drawn in."""
    shared = set.intersection(*(set(image.parent.parts) for image in images))
    own = [
        image for image in images if not any(_PREVIEW.search(part.lower()) for part in {*image.parent.parts} - shared)
    ]
    return own or list(images)


def nearest(candidates: Sequence[Path], to: Path) -> Path:
    """Sets reuse names between splits: take the file whose folders have most in common with the other's."""
    if len(candidates) == 1:
        return candidates[0]
    ranked = sorted(candidates, key=lambda path: kinship(path, to), reverse=True)
    if kinship(ranked[0], to) == kinship(ranked[1], to):
        raise InputError(f"{to}: could belong with {ranked[0]} or with {ranked[1]}; keep one")
    return ranked[0]


def kinship(path: Path, to: Path) -> tuple[int, int]:
    shared = os.path.commonpath([path.absolute(), to.absolute()])
    return len(Path(shared).parts), len(set(path.parent.parts) & set(to.parent.parts))
