"""Seeded scenes: which cases appear, and where they stand so that none hides another."""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.common.settings import setting
from crowd_nodes.datasets.simulator.exhibits import BACKINGS, OCCLUDERS, PRINTS, Case, build_exhibit
from crowd_nodes.datasets.simulator.optics import Place
from crowd_nodes.datasets.simulator.portraits import read_portraits
from crowd_nodes.datasets.simulator.render import RenderedPair, SensorSettings, Yard, render_pair

_HALF_LANE_M = 0.55


@dataclass(frozen=True)
class SceneSettings(SensorSettings):
    targets: int = setting(40, "How many people and prints to render; a pair holds as many as fit.", 1, 100_000)
    seed: int = setting(0, "The same seed gives the same scenes.", 0, 2**31 - 1)
    near: float = setting(2.0, "Least distance, in metres.", 1, 200)
    far: float = setting(12.0, "Greatest distance, in metres.", 1, 200)
    turn: float = setting(60.0, "Greatest turn away from the camera, in degrees.", 0, 70)
    real: float = setting(0.5, "Share of bodies; the rest are posters, cut-outs and bent prints.", 0, 1)
    plain: float = setting(0.2, "Share of bodies in plain clothes, which show no texture.", 0, 1)
    plain_prints: float = setting(0.0, "Share of prints that show such plain clothes.", 0, 1)
    backed: float = setting(0.3, "Share of targets just before a wall or a billboard of a person.", 0, 1)
    occluded: float = setting(0.2, "Share of targets behind a panel, a carried board or a railing.", 0, 1)
    portraits: str = setting("", "A folder of photographed people on a transparent ground, in place of drawn ones.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.near > self.far:
            raise InputError(f"near ({self.near:g} m) must not be past far ({self.far:g} m)")


def draw_cases(settings: SceneSettings) -> list[Case]:
    """Bodies and prints in the exact share asked for, each spread evenly over the distances, in random order."""
    random = np.random.default_rng(settings.seed)
    cases = []
    for index, distance_m in enumerate(np.linspace(settings.near, settings.far, settings.targets)):
        real = math.ceil((index + 1) * settings.real) > math.ceil(index * settings.real)
        cases.append(
            Case(
                kind="body" if real else str(random.choice(PRINTS)),
                distance_m=float(distance_m),
                yaw_deg=random.uniform(-settings.turn, settings.turn),
                plain=random.random() < (settings.plain if real else settings.plain_prints),
                backing=str(random.choice(BACKINGS)) if random.random() < settings.backed else "",
                occluder=str(random.choice(OCCLUDERS)) if random.random() < settings.occluded else "",
            )
        )
    return [cases[index] for index in random.permutation(len(cases))]


def _line_up(rig: RectifiedRig, waiting: deque[Case]) -> list[tuple[Case, Place]]:
    """Take cases off the queue, from left to right, while both cameras see each one whole and apart."""
    centres_px = np.array([rig.cx, rig.cx + rig.disparity_offset_px])
    free, last = np.arctan(-centres_px / rig.focal_px), np.arctan((rig.width - centres_px) / rig.focal_px)
    placed: list[tuple[Case, Place]] = []
    while waiting:
        distance_m = waiting[0].distance_m
        # An occluder is wider than its target, and nearer.
        half = math.atan2(0.65, distance_m - 0.8) if waiting[0].occluder else math.atan2(_HALF_LANE_M, distance_m)
        parallax = np.array([0, math.atan(rig.baseline_m / distance_m)])
        bearing = float((free + parallax).max()) + half
        if (bearing + half - parallax > last).any():
            if placed:
                break
            bearing = parallax[1] / 2
        place = Place.facing(distance_m * math.sin(bearing), distance_m * math.cos(bearing))
        placed.append((waiting.popleft(), place))
        free = bearing + half - parallax * math.cos(bearing) ** 2
    return placed


def render_cases(
    rig: RectifiedRig, cases: Sequence[Case], sensor: SensorSettings, seed: int = 0, portraits: Sequence[Array] = ()
) -> Iterator[RenderedPair]:
    """Pairs that show the cases in their order."""
    random, waiting = np.random.default_rng([seed, 1]), deque(cases)
    photographs = itertools.cycle(portraits)
    farthest_m = max(case.distance_m for case in cases)
    while waiting:
        exhibits = []
        for case, place in _line_up(rig, waiting):
            # Textures hold somewhat finer detail than the pixels do, as real cloth does.
            density_px_m = 1.5 * rig.focal_px / place.z_m
            exhibits.append(build_exhibit(case, place, random, max(density_px_m, 10), next(photographs, None)))
        yield render_pair(rig, Yard.random(random, farthest_m + random.uniform(2, 15)), exhibits, sensor, random)


def count_pairs(rig: RectifiedRig, settings: SceneSettings) -> int:
    waiting, count = deque(draw_cases(settings)), 0
    while _line_up(rig, waiting):
        count += 1
    return count


def render_scenes(rig: RectifiedRig, settings: SceneSettings) -> Iterator[RenderedPair]:
    portraits = read_portraits(Path(settings.portraits).expanduser()) if settings.portraits else []
    return render_cases(rig, draw_cases(settings), settings, settings.seed, portraits)
