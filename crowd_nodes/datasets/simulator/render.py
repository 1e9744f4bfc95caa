"""Exhibits in a yard, as two imperfect cameras record them."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.frame import Array
from crowd_nodes.common.settings import Settings, setting
from crowd_nodes.datasets.simulator.exhibits import Exhibit
from crowd_nodes.datasets.simulator.optics import CAMERA_HEIGHT_M, Eye
from crowd_nodes.datasets.simulator.textures import wallpaper
from crowd_nodes.datasets.stereo.labels import Targets

_TILE_PX = 512
_GROUND_TEXEL_M = 0.04


@dataclass(frozen=True)
class SensorSettings(Settings):
    noise: float = setting(2.0, "Standard deviation of the noise, in grey levels, the same in each colour.", 0, 50)
    blur: float = setting(1.0, "Largest Gaussian blur of a camera, in pixels; each draws from half of it up.", 0, 10)
    exposure: float = setting(0.2, "Largest difference in exposure between the cameras, as a share.", 0, 0.9)
    row_error: float = setting(0.3, "Largest row offset that rectification leaves, in pixels.", 0, 100)


@dataclass(frozen=True, eq=False)
class RenderedPair:
    """`true_depth_m()` works out the depth of each left pixel, for a simulated depth camera."""

    left: Array
    right: Array
    targets: Targets
    true_depth_m: Callable[[], Array]


@dataclass(frozen=True, eq=False)
class Yard:
    """Textured ground up to a far wall, both tiled without end."""

    wall: Array
    ground: Array
    depth_m: float

    @classmethod
    def random(cls, random: np.random.Generator, depth_m: float) -> Yard:
        wall, ground = (wallpaper(random, _TILE_PX, _TILE_PX, 4, random.uniform(0.01, 0.2)) for _ in range(2))
        return cls(cv2.cvtColor(wall, cv2.COLOR_BGRA2BGR), cv2.cvtColor(ground, cv2.COLOR_BGRA2BGR), depth_m)

    def seen_by(self, eye: Eye) -> Array:
        canvas = np.empty((eye.height, eye.width, 3), np.uint8)
        foot = int(np.clip(eye.cy + eye.focal_px * CAMERA_HEIGHT_M / self.depth_m + 1, 0, eye.height))
        x = (np.arange(eye.width, dtype=np.float32) - eye.cx) / eye.focal_px
        y = (np.arange(eye.height, dtype=np.float32)[:, None] - eye.cy) / eye.focal_px
        if foot > 0:
            texel_m = 1.3 * self.depth_m / eye.focal_px
            canvas[:foot] = _tiled(self.wall, (eye.x_m + x * self.depth_m) / texel_m, y[:foot] * self.depth_m / texel_m)
        if foot < eye.height:
            z_m = CAMERA_HEIGHT_M / y[foot:]
            # Rows follow the logarithm of depth, so that the far ground does not alias.
            canvas[foot:] = _tiled(self.ground, (eye.x_m + x * z_m) / _GROUND_TEXEL_M, 60 * np.log(z_m))
        return canvas


def _tiled(tile: Array, column: Array, row: Array) -> Array:
    folded = (np.abs(np.abs(axis) % (2 * _TILE_PX - 2) - (_TILE_PX - 1)) for axis in (column, row))
    x, y = (np.ascontiguousarray(axis, np.float32) for axis in np.broadcast_arrays(*folded))
    return cv2.remap(tile, x, y, cv2.INTER_LINEAR)


def _record(light: Array, gain: float, sensor: SensorSettings, random: np.random.Generator) -> Array:
    if sensor.blur:
        light = cv2.GaussianBlur(light, (0, 0), sensor.blur * random.uniform(0.5, 1))
    noise = cv2.cvtColor(random.standard_normal(light.shape[:2], np.float32), cv2.COLOR_GRAY2BGR)
    return cv2.addWeighted(light, gain, noise, sensor.noise, 0, dtype=cv2.CV_8U)


def _targets(eye: Eye, exhibits: Sequence[Exhibit]) -> Targets:
    middles_m = [(each.figure_m.min(axis=0) + each.figure_m.max(axis=0)) / 2 for each in exhibits]
    return Targets.of(
        [eye.clipped(eye.box(each.place, each.figure_m)) for each in exhibits],
        [each.real for each in exhibits],
        [np.linalg.norm(each.place.to_camera(middle_m)) for each, middle_m in zip(exhibits, middles_m, strict=True)],
        [each.case for each in exhibits],
    )


def _true_depth_m(eye: Eye, yard: Yard, exhibits: Sequence[Exhibit]) -> Array:
    down = np.maximum((np.arange(eye.height, dtype=np.float32)[:, None] - eye.cy) / eye.focal_px, 1e-6)
    depth_m = np.minimum(CAMERA_HEIGHT_M / down, yard.depth_m).repeat(eye.width, axis=1)
    for thing in (thing for exhibit in exhibits for thing in exhibit.things):
        x1, y1, x2, y2 = (int(value) for value in eye.clipped(eye.box(thing.place, thing.outline_m())))
        if x2 > x1 and y2 > y1:
            rays, behind_m = eye.rays(thing.place, (x1, y1, x2, y2)), depth_m[y1:y2, x1:x2]
            np.minimum(behind_m, thing.depth_along(rays), out=behind_m, where=thing.shade(rays)[..., 3] > 127)
    return depth_m


def render_pair(
    rig: RectifiedRig, yard: Yard, exhibits: Sequence[Exhibit], sensor: SensorSettings, random: np.random.Generator
) -> RenderedPair:
    eyes = Eye.pair(rig, sensor.row_error * random.uniform(-1, 1))
    images = []
    for eye, gain in zip(eyes, (1.0, 1 + sensor.exposure * random.uniform(-1, 1)), strict=True):
        canvas = yard.seen_by(eye)
        for exhibit in sorted(exhibits, key=lambda each: -each.place.z_m):
            for thing in exhibit.things:
                eye.paint(canvas, thing)
        images.append(_record(canvas, gain, sensor, random))
    depth = functools.partial(_true_depth_m, eyes[0], yard, exhibits)
    return RenderedPair(images[0], images[1], _targets(eyes[0], exhibits), depth)
