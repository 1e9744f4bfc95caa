"""A bag's frames in the pixels that a graph's results refer to."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

from crowd_nodes.common.frame import Frame
from crowd_nodes.datasets.bags.footage import Footage
from crowd_nodes.media.bags import BagSource
from crowd_nodes.stereo.pairs.rectification import RectificationSettings
from crowd_nodes.stereo.pairs.sources import PairingSettings, open_pairs
from crowd_nodes.stereo.pipeline import rectifiers_for


def pictures_of(
    footage: Footage, calibration: Sequence[Path] = (), settings: RectificationSettings | None = None
) -> Iterator[Frame]:
    """For the ground graph, the rectified left images."""
    if footage.graph == "uav" or not footage.address:
        yield from BagSource(footage.address or footage.bag.path)
        return
    with open_pairs(footage.address, footage.right_address, PairingSettings()) as source:
        rectifiers = rectifiers_for(source, calibration, settings or RectificationSettings())
        for pair in source:
            yield dataclasses.replace(pair, image=rectifiers.for_frame(pair).left(pair.image))
