"""A short stereo sequence of photographed people: three with a body's relief, a poster and a cut-out."""

from __future__ import annotations

import dataclasses
import itertools
from pathlib import Path

import numpy as np

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.frame import Array
from crowd_nodes.datasets.simulator.exhibits import Exhibit
from crowd_nodes.datasets.simulator.folder import write_pairs
from crowd_nodes.datasets.simulator.optics import Place
from crowd_nodes.datasets.simulator.portraits import body_depth_m, cut_out_walkers, enlarge
from crowd_nodes.datasets.simulator.render import RenderedPair, SensorSettings, Yard, render_pair
from crowd_nodes.datasets.simulator.sheet import Sheet
from crowd_nodes.datasets.simulator.textures import mottle, over, wallpaper
from crowd_nodes.media.sources import open_source

# Kind, place at the start (metres to the right and ahead), and walking speed to the right.
_CAST = (
    ("body", -2.0, 4.9, 0.1),
    ("poster", -0.8, 5.4, 0.0),
    ("body", 0.45, 4.6, -0.1),
    ("cutout", 1.4, 4.9, 0.0),
    ("body", 2.6, 5.2, -0.15),
)
_YARD_BGR = np.array([(175, 190, 200), (150, 150, 150)])
_ROBOT_SPEED_M_S = 0.4
_PICTURE_HEIGHT_M = 1.9
_PICTURE_HEIGHT_PX = 320


def _stand(kind: str, picture: Array, random: np.random.Generator) -> tuple[Sheet, Array]:
    """The sheet, and the corners of the figure on it."""
    texel_m = _PICTURE_HEIGHT_M / len(picture)
    rows, columns = np.nonzero(picture[..., 3] > 127)
    corners = np.array([[columns.min(), rows.min(), 0], [columns.max(), rows.max(), 0]])
    figure_m = (corners - (picture.shape[1] / 2, len(picture), 0)) * texel_m
    if kind == "poster":
        picture = np.pad(picture, ((25, 0), (25, 25), (0, 0)))
        picture = over(picture, wallpaper(random, picture.shape[1], len(picture), 4, 0.05))
    height_m, width_m = (side * texel_m for side in picture.shape[:2])
    depth_m = body_depth_m(picture, texel_m) if kind == "body" else None
    return Sheet(Place(0, 1), picture, width_m, height_m, depth_m=depth_m), figure_m


class Showcase:
    """What a robot sees as it rolls towards them. The people are cut out of `clip`, a fixed camera's footage."""

    rig = RectifiedRig(960, 540, 700.0, 479.5, 269.5, 0.3)
    fps = 10.0
    length = 20

    def __init__(self, clip: Path) -> None:
        with open_source(clip) as source:
            frames = [frame.image for frame in itertools.islice(source, 0, 300, 5)]
        random = np.random.default_rng(3)
        wall, ground = (np.asarray(tint + 5 * mottle(random, 512, 512, 3)[..., None], np.uint8) for tint in _YARD_BGR)
        self._yard = Yard(wall, ground, depth_m=14)
        weave = mottle(random, _PICTURE_HEIGHT_PX, _PICTURE_HEIGHT_PX)
        self._stands = [
            _stand(kind, enlarge(picture, _PICTURE_HEIGHT_PX, weave), random)
            for (kind, *_), picture in zip(_CAST, cut_out_walkers(frames, len(_CAST)), strict=True)
        ]

    def render(self, index: int = 0) -> RenderedPair:
        time_s = index / self.fps
        exhibits = []
        for (kind, x_m, z_m, speed_m_s), (sheet, figure_m) in zip(_CAST, self._stands, strict=True):
            place = Place.facing(x_m + speed_m_s * time_s, z_m - _ROBOT_SPEED_M_S * time_s)
            exhibits.append(Exhibit([dataclasses.replace(sheet, place=place)], place, figure_m, kind, kind == "body"))
        sensor = SensorSettings(noise=1.5, blur=0.6, exposure=0.03, row_error=0.1)
        return render_pair(self.rig, self._yard, exhibits, sensor, np.random.default_rng(index))


def write_showcase(folder: Path, clip: Path) -> float:
    """Write the sequence as `simulate` would, and give its frame rate."""
    showcase = Showcase(clip)
    write_pairs(folder, showcase.rig, map(showcase.render, range(showcase.length)))
    return showcase.fps
