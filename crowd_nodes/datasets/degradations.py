"""Simulated smoke, shade, glare, blur, covers and cards on real pictures, with the truth of what they hide."""

from __future__ import annotations

import string
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from crowd_nodes.common.frame import Array
from crowd_nodes.media.visibility.regions import Blindness

_BAR_COLOURS = ((1, 1, 1), (0, 1, 1), (1, 1, 0), (0, 1, 0), (1, 0, 1), (0, 0, 1), (1, 0, 0))


def _smoke(image: Array, random: Generator) -> Array:
    """Lets 2 to 33% of the scene's light through. Stage lights may colour it."""
    tint = random.uniform(0.3, 1, 3) if random.random() < 0.2 else random.uniform(0.92, 1, 3)
    light = random.uniform(110, 245) * tint * (1 + random.uniform(0, 0.08) * _clouds(image, random)[..., None])
    passed = random.uniform(0.02, 0.33)
    return np.asarray(image * passed + light.astype(np.float32) * (1 - passed))


def _cover(image: Array, random: Generator) -> Array:
    """A finger, mud or a cap: so near that it has no detail."""
    colour = 170 * random.random() ** 1.5 * random.uniform(1 - random.uniform(0, 0.7), 1, 3).astype(np.float32)
    return np.asarray(colour * (1 + random.uniform(0, 0.2) * _clouds(image, random)[..., None]))


def _shade(image: Array, random: Generator) -> Array:
    return np.asarray(image * random.uniform(0.01, 0.13) + random.uniform(0, 12))


def _glare(image: Array, random: Generator) -> Array:
    return np.asarray(np.minimum(image * random.uniform(0.2, 2) + random.uniform(215, 290), random.uniform(235, 270)))


def _defocus(image: Array, random: Generator) -> Array:
    sigma_px = 2 * 6 ** random.random()
    return cv2.GaussianBlur(image, (0, 0), sigma_px)


def _motion(image: Array, random: Generator) -> Array:
    half_px = random.integers(5, 20)
    angle = random.choice([0, np.pi / 2]) if random.random() < 0.3 else random.uniform(0, np.pi)
    end = np.round(half_px * np.array([np.cos(angle), np.sin(angle)])).astype(int)
    kernel = np.zeros((2 * half_px + 1,) * 2, np.float32)
    cv2.line(kernel, (half_px - end).tolist(), (half_px + end).tolist(), (1,))
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def _card(image: Array, random: Generator) -> Array:
    """One colour, colour bars, or an analogue receiver's snow."""
    height, width = image.shape[:2]
    kind = random.random()
    if kind < 0.15:
        return np.asarray(random.normal(random.uniform(90, 150), random.uniform(35, 70), (height, width, 1)), "f")
    if kind < 0.35:
        return np.asarray(np.array(_BAR_COLOURS, "f")[np.arange(width) * 7 // width] * random.uniform(180, 255))
    return np.asarray(random.uniform(0, 255) * random.integers(0, 2, 3) + random.uniform(0, 60), "f")


Degradation = Callable[[Array, Generator], Array]
DEGRADATIONS: dict[str, tuple[Degradation, Blindness]] = {
    "smoke": (_smoke, Blindness.VEILED),
    "cover": (_cover, Blindness.VEILED),
    "shade": (_shade, Blindness.DARK),
    "glare": (_glare, Blindness.GLARE),
    "defocus": (_defocus, Blindness.BLURRED),
    "motion": (_motion, Blindness.BLURRED),
    "card": (_card, Blindness.BLANK),
}


def degraded(image: Array, kind: str, share: float, random: Generator) -> tuple[Array, Array]:
    """A picture of at most 1024 px with about `share` of it hidden, and how far each pixel is hidden, from 0 to 1."""
    hidden = _region(image, share, kind == "card", random)
    scene = image.astype(np.float32)
    mixed = scene + hidden[..., None] * (DEGRADATIONS[kind][0](scene, random) - scene)
    return np.clip(mixed, 0, 255).astype(np.uint8), hidden


def _region(image: Array, share: float, bars: bool, random: Generator) -> Array:
    height, width = image.shape[:2]
    if share >= 1:
        return np.ones((height, width), np.float32)
    x, y = np.meshgrid(np.linspace(-1, 1, width, dtype="f"), np.linspace(-1, 1, height, dtype="f"))
    if bars:
        return np.asarray(np.abs(x if random.random() < 0.7 else y) > 1 - share, np.float32)
    (across, down), shape = random.normal(size=2).tolist(), random.integers(4)
    if shape == 0:
        field = across * x + down * y
    elif shape == 1:
        field = -np.hypot(x - across / 3, y - down / 3)
    elif shape == 2:
        field = -np.maximum(np.abs(x - across / 3), np.abs(y - down / 3) * random.uniform(0.6, 1.6))
    else:
        field = _clouds(image, random)
    sample = field[::8, ::8]
    edge = float(sample.std()) * random.uniform(0.02, 0.5)
    return np.asarray(np.clip((field - float(np.quantile(sample, 1 - share))) / edge + 0.5, 0, 1), np.float32)


def _clouds(image: Array, random: Generator) -> Array:
    coarse = random.normal(size=random.integers(2, 7, 2)).astype(np.float32)
    return cv2.resize(coarse, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def with_text(image: Array, random: Generator) -> Array:
    """Lines of text as an on-screen display draws them, which stay sharp whatever the lens sees."""
    image, (height, width) = image.copy(), image.shape[:2]
    for _ in range(random.integers(1, 9)):
        text = "".join(random.choice(list(string.ascii_uppercase + string.digits + "  :."), random.integers(5, 40)))
        scale, place = (
            0.4 * 5 ** random.random() ** 2,
            (int(random.integers(width) * 0.7), int(random.integers(height))),
        )
        cv2.putText(image, text, place, cv2.FONT_HERSHEY_SIMPLEX, scale, (255,) * 3, round(scale + 0.6), cv2.LINE_AA)
    return image


def through_a_camera(image: Array, random: Generator) -> Array:
    """Sensor noise and JPEG, of any strength or none, so that neither tells a degraded picture from a clean one."""
    if random.random() < 0.6:
        noise = random.standard_normal((*image.shape[:2], 1), np.float32) * (5 * random.random() ** 2)
        image = np.clip(image + noise + 0.5, 0, 255).astype(np.uint8)
    if random.random() < 0.5:
        encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(55, 98))])[1]
        image = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return image
