"""A user's labelled pairs, rectified one at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.boxes import Boxes
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.datasets.stereo.labels import LABELS_NAME, Targets, read_targets
from crowd_nodes.media.images import list_images, read_image
from crowd_nodes.stereo.pairs.frame import StereoFrame
from crowd_nodes.stereo.pairs.name_pairing import matching_images, pair_by_name
from crowd_nodes.stereo.pairs.rectification import RectificationSettings, Rectifiers


@dataclass(frozen=True, eq=False)
class LabelledPair:
    name: str
    rig: RectifiedRig
    left: Array
    right: Array
    targets: Targets

    def right_boxes(self) -> Boxes | None:
        """Where the labelled distances put the targets in the right image, if every one has a distance."""
        xyxy, rig = self.targets.xyxy, self.rig
        if np.isnan(self.targets.distance_m).any():
            return None
        rays = ((xyxy[:, :2] + xyxy[:, 2:]) / 2 - (rig.cx, rig.cy)) / rig.focal_px
        depth_m = self.targets.distance_m / np.sqrt(1 + (rays**2).sum(axis=1))
        return Boxes.of(xyxy - np.outer(rig.disparity_px(depth_m), (1, 0, 1, 0)))


def _images(place: str) -> list[Path]:
    paths = list_images(place) if Path(place).is_dir() else matching_images(place)
    if not paths:
        raise InputError(f"{place}: no images are there")
    return paths


class LabelledPairs:
    """The pairs that a label table names. Images and calibration not given lie beside it, as `simulate` writes them."""

    def __init__(
        self, labels: Path, left: str, right: str, calibration: Sequence[Path], settings: RectificationSettings
    ) -> None:
        self.path = labels / LABELS_NAME if labels.is_dir() else labels
        folder = self.path.parent
        targets = read_targets(self.path)
        self._rectifiers = Rectifiers(calibration or [folder], settings)
        named = pair_by_name(_images(left or str(folder / "left")), _images(right or str(folder / "right")))
        pairs = [(first, second) for first, second in zip(named.lefts, named.rights, strict=True) if second]
        # An exact name wins over one that differs in letter case or lacks its suffix.
        by_name = {key: pair for pair in pairs for key in (pair[0].stem.lower(), pair[0].name.lower())}
        by_name |= {pair[0].name: pair for pair in pairs}
        self._pairs = []
        for name, boxes in targets.items():
            if (pair := by_name.get(name) or by_name.get(name.lower())) is None:
                raise InputError(f"{self.path}: {name} is labelled, but its left or its right image is missing")
            self._pairs.append((*pair, boxes))

    def __len__(self) -> int:
        return len(self._pairs)

    def __iter__(self) -> Iterator[LabelledPair]:
        for index, (left, right, targets) in enumerate(self._pairs):
            raw = StereoFrame.of(Frame(read_image(left), 0, index, left.name), Frame(read_image(right)))
            rectifier = self._rectifiers.for_frame(raw)
            frame = rectifier.pair(raw)
            assert frame.right is not None
            yield LabelledPair(left.name, rectifier.rig, frame.image, frame.right, targets)
