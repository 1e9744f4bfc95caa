"""Other light, other lenses and other codecs."""

from __future__ import annotations

import functools

import cv2
import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.datasets.degradations import streaked, through_jpeg
from crowd_nodes.datasets.draws import log_uniform

NIGHT_LEVEL = 50  # the mean of a picture
STREAK_PX = (3.0, 10.0)
_LEVELS = np.linspace(0, 1, 256)[:, None]
_LUMA = np.array([0.114, 0.587, 0.299])


@functools.lru_cache(maxsize=8)
def _noise_sheet(side_px: int, grey: bool) -> Array:
    sheet = np.random.default_rng(0).standard_normal((side_px, side_px, 1 if grey else 3), np.float32)
    return np.repeat(sheet, 3, axis=2) if grey else sheet


def _noise(image: Array, random: np.random.Generator, grey: bool) -> Array:
    """Of unit spread. It is cut from a larger sheet, as fresh noise would cost more than the rest of a crop."""
    height, width = image.shape[:2]
    sheet = _noise_sheet(2 << max(height - 1, width - 1, 256).bit_length(), grey)
    top, left = random.integers(len(sheet) // 2, size=2)
    return sheet[top : top + height, left : left + width]


def _toned(image: Array, curve: Array) -> Array:
    """`curve` gives each of `_LEVELS` a new level, for all channels or for each."""
    return cv2.LUT(image, (255 * curve.clip(0, 1)).round().astype(np.uint8)[None])


def vary_look(image: Array, random: np.random.Generator) -> Array:
    """Colour, exposure, haze, dusk, blur, sensor noise and compression, each by chance."""
    saturation = 0.0 if random.random() < 0.06 else random.uniform(0.5, 1.4)
    colours = np.eye(3)[random.permutation(3)] if random.random() < 0.1 else np.eye(3)
    image = cv2.transform(image, saturation * colours + (1 - saturation) * _LUMA)
    gain = log_uniform(random, 0.7, 1.35) * np.exp(random.normal(0, 0.04, 3))
    if random.random() < 0.12 and image[::8, ::8].mean() > 70:
        gain *= random.uniform(0.35, 0.65) * np.exp(random.normal(0, 0.08, 3))
    haze = random.uniform(0, 0.3) if random.random() < 0.25 else 0.0
    curve = np.clip(_LEVELS ** log_uniform(random, 0.7, 1.35) * gain, 0, 1) * (1 - haze) + haze * random.uniform(
        0.3, 0.9
    )
    image = _toned(image, curve)
    if (chance := random.random()) < 0.25:
        image = cv2.GaussianBlur(image, (5, 5), random.uniform(0.4, 1.0), sigmaY=random.uniform(0.4, 1.0))
    elif chance < 0.5:
        amount = random.uniform(0.3, 1.2)
        image = cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (5, 5), 1.0), -amount, 0)
    if random.random() < 0.25:
        image = cv2.addWeighted(image, 1, _noise(image, random, grey=True), random.uniform(1, 6), 0, dtype=cv2.CV_8U)
    if random.random() < 0.4:
        image = through_jpeg(image, int(random.integers(45, 95)))
    return image


def street_light(image: Array, random: np.random.Generator) -> Array:
    """Day for night: pools of coloured light, a slow shutter, and noise that the camera has smoothed into blotches."""
    height, width = image.shape[:2]
    pools = random.normal(0, 0.4, (2 + height // 96, 2 + width // 96)).astype(np.float32)
    warmth = random.uniform(-0.15, 0.45) * np.array([-1, 0.1, 0.55]) + random.normal(0, 0.05, 3)
    lamp = (np.exp(warmth) * log_uniform(random, 0.4, 1.0)).astype(np.float32)
    light = cv2.resize(np.exp(pools)[..., None] * lamp, (width, height), interpolation=cv2.INTER_CUBIC)
    lit = cv2.multiply(cv2.transform(image, 0.7 * np.eye(3) + 0.3 * _LUMA), light, dtype=cv2.CV_32F)
    noise = _noise(image, random, grey=False)
    lit = cv2.addWeighted(lit, 1, noise, random.uniform(2, 9), random.uniform(0, 12), dtype=cv2.CV_8U)
    across, down = random.uniform(0.4, 0.95, 2).tolist()
    return np.asarray(cv2.GaussianBlur(lit, (5, 5), across, sigmaY=down))


def dusk(image: Array, random: np.random.Generator) -> Array:
    """Light from the sky alone, and a slow shutter. Faces and hair sink into black, and only pale clothes show."""
    warmth = cv2.subtract(image[..., 2], image[..., 0])
    image = cv2.subtract(image, cv2.cvtColor(cv2.convertScaleAbs(warmth, alpha=random.random()), cv2.COLOR_GRAY2BGR))
    sky = np.exp(random.uniform(0, 0.3) * np.array([0.3, -0.6, -0.6]) + random.normal(0, 0.04, 3))
    curve = _LEVELS ** random.uniform(1.2, 2.2) * sky * random.uniform(0.35, 0.8) + random.uniform(0, 0.05)
    image = _toned(image, curve)
    return as_video(shaken(image, random) if random.random() < 0.6 else image, random)


def shaken(image: Array, random: np.random.Generator) -> Array:
    """The camera moved while its shutter was open: a streak in any direction, and at times out of focus too."""
    return np.asarray(cv2.GaussianBlur(streaked(image, random, STREAK_PX), (0, 0), log_uniform(random, 0.4, 1.8)))


def harsh_light(image: Array, random: np.random.Generator) -> Array:
    """A street in full sun, through a camera with no tone curve: deep shade, and highlights that burn out."""
    curve = np.clip(_LEVELS ** random.uniform(1.3, 2.1) * log_uniform(random, 0.3, 2.2), 0, 1)
    return _toned(image, random.uniform(2, 14) / 255 * (1 - curve) + curve)


def coloured_light(image: Array, random: np.random.Generator) -> Array:
    """Stage lights, dusk or smoke: a gain for each channel, less exposure, and a veil."""
    gains = np.exp(random.uniform(np.log(0.12), 0, 3) * random.uniform(0.2, 1) ** 0.5)
    curve = _LEVELS ** log_uniform(random, 0.85, 1.4) * gains / gains.max() * log_uniform(random, 0.28, 1.1)
    veil = random.uniform(0, 0.6) * (random.random() < 0.5)
    curve = np.clip(curve, 0, 1) * (1 - veil) + veil * curve[-1] * random.uniform(0.3, 0.9)
    return _toned(image, curve)


def heavy_compression(image: Array, random: np.random.Generator) -> Array:
    """A video link: shrunk by up to half, compressed hard, and enlarged again."""
    scale = random.uniform(0.5, 1)
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.resize(through_jpeg(small, int(random.integers(30, 80))), image.shape[1::-1])


def as_video(image: Array, random: np.random.Generator) -> Array:
    """A drone's video is softer than a photograph that was shrunk to the same size."""
    return through_jpeg(cv2.GaussianBlur(image, (5, 5), random.uniform(0.5, 0.9)), int(random.integers(55, 85)))


def coarsened(image: Array, random: np.random.Generator) -> Array:
    """Stronger grain at about a person's size, as a low sun gives to dull ground."""
    smooth = cv2.GaussianBlur(image, (0, 0), random.uniform(2, 6))
    gain = float(np.clip(random.uniform(12, 40) / (cv2.absdiff(image, smooth).mean() + 1), 1, 5))
    return np.asarray(cv2.addWeighted(image, gain, smooth, 1 - gain, random.uniform(0, 50)))
