"""Small drawn people, seen steeply from above: the view that the public training images lack."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.learning.data.crops import turn

CANVAS_PX = 128
PX_PER_M = 40.0


@dataclass(frozen=True, eq=False)
class Figure:
    """Colour times opacity, then opacity, as uint8, at `PX_PER_M`. `shadow` falls to the right of `feet_xy`."""

    bgra: Array
    head_xy: Array
    feet_xy: Array
    shadow: Array | None = None


def random_colour(random: np.random.Generator, dark_share: float) -> Array:
    chance = random.random()
    if chance < dark_share:
        return np.asarray(random.uniform(12, 70) * random.uniform(0.8, 1.25, 3))
    if chance < dark_share + 0.45 * (1 - dark_share):
        return np.asarray(random.uniform(110, 245) * random.uniform(0.93, 1.04, 3))
    hsv = np.array([[[random.uniform(0, 180), random.uniform(50, 220), random.uniform(80, 230)]]], np.uint8)
    return np.asarray(cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)[0, 0], float)


def _limbs(random: np.random.Generator) -> list[tuple[Array, Array, float, Array]]:
    """Capsules (end, end, radius, colour), in metres: x across the body, y forwards, z up. The hair is last."""
    top, trousers = random_colour(random, 0.4), random_colour(random, 0.75)
    skin = np.array([135, 160, 205]) * random.uniform(0.45, 1.1)
    hair = (
        random_colour(random, 0.2) if random.random() < 0.12 else random.uniform(12, 55) * random.uniform(0.9, 1.15, 3)
    )
    step, half = random.uniform(-0.33, 0.33) * (random.random() < 0.7), random.uniform(0.16, 0.21)
    forearm, shin = (skin if random.random() < 0.4 else top), (skin if random.random() < 0.15 else trousers)
    shoes, reach = random_colour(random, 0.6), random.uniform(0.1, 0.3) * (random.random() < 0.3)
    limbs = []
    for side in (-1, 1):
        knee, foot = (0.1 * side, 0.6 * step * side, 0.5), (0.1 * side, step * side, 0.07)
        elbow = ((half + 0.05) * side, -0.4 * step * side, 1.12)
        hand = (half * side, reach - 0.7 * step * side, 0.88 + reach)
        limbs += [
            ((0.09 * side, 0, 0.9), knee, 0.085, trousers),
            (knee, foot, 0.06, shin),
            (foot, (foot[0], foot[1] + 0.14, 0.04), 0.05, shoes),
            ((0.4 * half * side, 0, 0.95), (0.5 * half * side, 0, 1.35), 0.125, top),
            ((half * side, 0, 1.39), elbow, 0.06, top),
            (elbow, hand, 0.042, forearm),
        ]
    if random.random() < 0.3:
        limbs.append(((0, -0.19, 1.05), (0, -0.19, 1.3), 0.13, random_colour(random, 0.6)))
    limbs += [((0, 0.045, 1.52), (0, 0.045, 1.58), 0.075, skin), ((0, -0.01, 1.6), (0, 0, 1.63), 0.098, hair)]
    return [(np.array(start), np.array(end), radius, colour) for start, end, radius, colour in limbs]


def draw_figure(random: np.random.Generator, pitch_rad: float) -> Figure:
    """One person with a random stride, facing and clothes, from a camera that looks down by `pitch_rad`."""
    facing = np.eye(3)
    facing[:2, :2] = turn(random.uniform(0, math.tau))
    sine, cosine = math.sin(pitch_rad), math.cos(pitch_rad)
    view = np.array([[1, 0, 0], [0, -sine, -cosine], [0, -cosine, sine]]) @ facing * random.uniform(0.88, 1.08)
    cast = np.array([[1, 0, 1.0], [0, 1, 0]]) @ facing  # the sun at 45 degrees
    feet_xy = np.array([0.3, 0.7]) * CANVAS_PX
    bgra, shadow = np.zeros((CANVAS_PX, CANVAS_PX, 4), np.uint8), np.zeros((CANVAS_PX, CANVAS_PX), np.uint8)
    limbs = _limbs(random)

    def stroke(canvas: Array, ends_m: Array, radius_m: float, colour: tuple[float, ...]) -> None:
        start, end = (ends_m * PX_PER_M + feet_xy).round().astype(int).tolist()
        cv2.line(canvas, start, end, colour, max(round(2 * radius_m * PX_PER_M), 1))

    light = random.normal(0, 0.025, 2)
    for start, end, radius, colour in sorted(limbs, key=lambda limb: (view @ (limb[0] + limb[1]))[2]):
        ends = np.stack([start, end])
        lit = colour * (0.72 + 0.2 * ends[:, 2].mean()) * random.uniform(0.9, 1.1)
        stroke(bgra, (ends @ view.T)[:, :2], radius, (*(0.78 * lit).tolist(), 255))
        stroke(bgra, (ends @ view.T)[:, :2] + light, 0.6 * radius, (*np.minimum(lit, 255).tolist(), 255))
        stroke(shadow, ends @ cast.T, radius, (255,))
    return Figure(bgra, (view @ limbs[-1][0])[:2] * PX_PER_M + feet_xy, feet_xy, shadow)


def cut_figure(image: Array, box: Array, head_xy: Array) -> Figure | None:
    """A real person or thing, matted by its difference from the ground; None unless that ground is plain and lit."""
    width, height = box[2:] - box[:2]
    left, top, right, bottom = (box + np.array([-3, -3, 3, 3])).round().astype(int)
    if min(left, top) < 0 or right > image.shape[1] or bottom > image.shape[0]:
        return None
    patch = image[top:bottom, left:right].astype(np.float32)
    rim = np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]])
    ground = np.median(rim, axis=0)
    spread = np.percentile(np.linalg.norm(rim - ground, axis=1), 85)
    opacity = np.clip((np.linalg.norm(patch - ground, axis=2) - spread - 6) / 30, 0, 1)
    opacity[[0, 1, -2, -1]] = opacity[:, [0, 1, -2, -1]] = 0
    if spread > 28 or ground.mean() < 60 or opacity.sum() < 0.35 * width * height:
        return None
    opacity = cv2.morphologyEx(opacity, cv2.MORPH_CLOSE, np.ones((3, 3)))[..., None]
    bgra = np.dstack([patch * opacity, 255 * opacity]).astype(np.uint8)
    scale = PX_PER_M * min(0.6 / width, 1.6 / height)
    feet_xy = np.array([head_xy[0], box[3]])
    return Figure(
        cv2.resize(bgra, None, fx=scale, fy=scale), (head_xy - (left, top)) * scale, (feet_xy - (left, top)) * scale
    )
