"""Simulated smoke, shade, glare, blur, noise, covers and cards on real pictures, with the truth of what they hide."""

from __future__ import annotations

import functools
import string
from collections.abc import Callable, Sequence

import av
import cv2
import numpy as np
from numpy.random import Generator

from crowd_nodes.common.frame import Array
from crowd_nodes.common.small_copy import halved
from crowd_nodes.datasets.draws import log_uniform
from crowd_nodes.media.visibility.regions import Blindness

_SIGNS = string.ascii_uppercase + string.digits + "  :."
_BAR_COLOURS = ((1, 1, 1), (0, 1, 1), (1, 1, 0), (0, 1, 0), (1, 0, 1), (0, 0, 1), (1, 0, 0))


def _smoke(image: Array, random: Generator, passed: tuple[float, float] = (0.02, 0.36)) -> Array:
    """Lets a share of the scene's light through. It may be dust, soot or a flare's, or lit in any colour."""
    tint = random.uniform(random.choice([0.92, 0.92, 0.55, 0.1]), 1, 3) ** random.choice([1, 1, 2.5])
    colour = (np.sqrt(random.uniform(60**2, 245**2)) * tint / tint.max()).astype(np.float32)
    billows = _clouds(image, random) + random.uniform(0, 0.5) * _clouds(image, random, (8, 30))
    billows *= 0.12 * random.random() ** 2
    share = random.uniform(*passed) * (1 + random.uniform(-2, 2) * billows)
    veil = cv2.transform((1 + billows) * (1 - share), colour[:, None])
    return np.asarray(image * cv2.merge([share] * 3) + veil)


def _cover(image: Array, random: Generator) -> Array:
    """A finger, mud or a cap: so near that it has no detail."""
    colour = 170 * random.random() ** 1.5 * random.uniform(1 - random.uniform(0, 0.7), 1, 3).astype(np.float32)
    return np.asarray(colour * (1 + random.uniform(0, 0.2) * _clouds(image, random)[..., None]))


def _shade(image: Array, random: Generator) -> Array:
    return np.asarray(image * random.uniform(0.01, 0.13) + random.uniform(0, 12))


def _glare(image: Array, random: Generator) -> Array:
    return np.asarray(np.minimum(image * random.uniform(0.2, 2) + random.uniform(215, 290), random.uniform(235, 270)))


def _defocus(image: Array, random: Generator, sigma_px: tuple[float, float] = (1.7, 20)) -> Array:
    """By a lens, or by enlarging a far smaller picture."""
    sigma = log_uniform(random, *sigma_px)
    if sigma > 3 or random.random() < 0.3:
        small = cv2.resize(image, None, fx=0.5 / sigma, fy=0.5 / sigma, interpolation=cv2.INTER_AREA)
        image = cv2.resize(small, image.shape[1::-1], interpolation=random.choice([cv2.INTER_LINEAR, cv2.INTER_CUBIC]))
        sigma = random.uniform(0.3, 3) if sigma > 3 else 0.3
    return cv2.GaussianBlur(image, (0, 0), sigma)


def streaked(image: Array, random: Generator, length_px: tuple[float, float] = (9, 40)) -> Array:
    half_px = int(log_uniform(random, *length_px) / 2)
    angle = random.choice([0, np.pi / 2]) if random.random() < 0.3 else random.uniform(0, np.pi)
    end = np.round(half_px * np.array([np.cos(angle), np.sin(angle)])).astype(int)
    kernel = np.zeros((2 * half_px + 1,) * 2, np.float32)
    cv2.line(kernel, (half_px - end).tolist(), (half_px + end).tolist(), (1,))
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def _blocks(image: Array, random: Generator, side_px: tuple[float, float] = (6, 24)) -> Array:
    """A mosaic, as a privacy mask or a starved encoder makes it."""
    scale = 1 / log_uniform(random, *side_px)
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)


def _noise(image: Array, random: Generator, ratio: tuple[float, float] = (35, 110)) -> Array:
    """A weak link, or a high gain in the dark. `ratio` is the noise in grey levels of the undimmed scene."""
    gain = random.uniform(0.2, 1)
    noise = random.standard_normal((*image.shape[:2], random.choice([1, 3])), np.float32)
    return np.asarray(gain * (image + noise * log_uniform(random, *ratio)) + random.uniform(0, 60) * (1 - gain))


def _dialog(image: Array, random: Generator) -> Array:
    """A window of the ground station's software, with its lines of text and its bars."""
    height, width = image.shape[:2]
    grey = random.choice([30, 225, random.uniform(0, 255)])
    paper = np.clip(grey + random.normal(0, 30 * random.random(), 3), 0, 255)
    plain_ink = np.full(3, 255 * (paper.mean() < 128))
    ink = (paper + 128 + random.uniform(-25, 25)) % 256 if random.random() < 0.3 else plain_ink
    window, scale = np.full((height, width, 3), paper, np.uint8), log_uniform(random, 0.28, 1.2)
    for top in range(0, height, round(scale * random.uniform(30, 70))):
        left = int(random.integers(width)) * (random.random() < 1 / 3)
        if random.random() < 0.15:
            bar = (left, top, int(random.integers(width)), round(35 * scale))
            cv2.rectangle(window, bar, random.uniform(0, 255, 3).tolist(), cv2.FILLED)
        _write(window, string.ascii_lowercase * 2 + 12 * " " + _SIGNS, 100, (left, top), scale, ink.tolist(), random)
    return window.astype(np.float32)


def _crushed(image: Array, random: Generator) -> Array:
    """Shrunk by up to a third, and compressed to the least quality."""
    scale = random.uniform(0.65, 1)
    small = cv2.resize(image.astype(np.uint8), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.resize(through_jpeg(small, int(random.integers(2, 20))), image.shape[1::-1]).astype(np.float32)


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
    "motion": (streaked, Blindness.BLURRED),
    "card": (_card, Blindness.BLANK),
    "blocks": (_blocks, Blindness.BLURRED),
    "noise": (_noise, Blindness.BLANK),
    "dialog": (_dialog, Blindness.BLANK),
}
# Under these a lone person may still show, but a model can lose a whole crowd.
MILD: dict[str, Degradation] = {
    "thin smoke": functools.partial(_smoke, passed=(0.36, 0.6)),
    "soft focus": functools.partial(_defocus, sigma_px=(0.9, 1.7)),
    "short smear": functools.partial(streaked, length_px=(4, 9)),
    "small blocks": functools.partial(_blocks, side_px=(2.5, 6)),
    "some noise": functools.partial(_noise, ratio=(12, 35)),
    "crushed": _crushed,
}


def degraded(image: Array, kind: str, share: float, random: Generator) -> tuple[Array, Array]:
    """A picture of at most 1024 px with about `share` of it hidden, and how far each pixel is hidden, from 0 to 1."""
    hidden = _region(image, share, kind, random)
    return degraded_where(image, kind, hidden, random), hidden


def degraded_where(image: Array, kind: str, hidden: Array, random: Generator) -> Array:
    """`kind` is one of `DEGRADATIONS` or of `MILD`."""
    scene = image.astype(np.float32)
    change = (MILD.get(kind) or DEGRADATIONS[kind][0])(scene, random) - scene
    return np.asarray(cv2.add(scene, change * cv2.merge([hidden] * 3), dtype=cv2.CV_8U))


def _region(image: Array, share: float, kind: str, random: Generator) -> Array:
    height, width = image.shape[:2]
    if share >= 1:
        return np.ones((height, width), np.float32)
    x, y = np.meshgrid(np.linspace(-1, 1, width, dtype="f"), np.linspace(-1, 1, height, dtype="f"))
    if kind == "card":
        return np.asarray(np.abs(x if random.random() < 0.7 else y) > 1 - share, np.float32)
    (across, down), shape = random.normal(size=2).tolist(), 2 if kind == "dialog" else random.integers(4)
    if shape == 0:
        field = across * x + down * y
    elif shape == 1:
        field = -np.hypot(x - across / 3, y - down / 3)
    elif shape == 2:
        field = -np.maximum(np.abs(x - across / 3), np.abs(y - down / 3) * random.uniform(0.6, 1.6))
    else:
        field = _clouds(image, random)
    sample = field[::8, ::8]
    edge = float(sample.std()) * (0.002 if kind == "dialog" else random.uniform(0.02, 0.5))
    return np.asarray(np.clip((field - float(np.quantile(sample, 1 - share))) / edge + 0.5, 0, 1), np.float32)


def _clouds(image: Array, random: Generator, across: tuple[int, int] = (2, 7)) -> Array:
    coarse = random.normal(size=random.integers(*across, 2)).astype(np.float32)
    return cv2.resize(coarse, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def with_text(image: Array, random: Generator) -> Array:
    """Lines of text as an on-screen display draws them, which stay sharp whatever the lens sees."""
    image, (height, width) = image.copy(), image.shape[:2]
    for _ in range(random.integers(1, 9)):
        place = int(random.integers(width) * 0.7), int(random.integers(height))
        _write(image, _SIGNS, 40, place, 0.4 * 5 ** random.random() ** 2, (255,) * 3, random)
    return image


def _write(
    image: Array, signs: str, most: int, place: tuple[int, int], scale: float, ink: Sequence[float], random: Generator
) -> None:
    text = "".join(random.choice(list(signs), random.integers(5, most)))
    cv2.putText(image, text, place, cv2.FONT_HERSHEY_SIMPLEX, scale, ink, round(scale + 0.6), cv2.LINE_AA)


def through_a_camera(image: Array, random: Generator) -> Array:
    """Sensor noise and JPEG, of any strength or none, so that neither tells a degraded picture from a clean one."""
    if random.random() < 0.6:
        noise = random.standard_normal((*image.shape[:2], 1), np.float32) * (5 * random.random() ** 2)
        image = np.clip(image + noise + 0.5, 0, 255).astype(np.uint8)
    return through_jpeg(image, int(random.integers(55, 98))) if random.random() < 0.5 else image


def through_jpeg(image: Array, quality: int) -> Array:
    packed = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))


def through_h264(image: Array, quantiser: int, random: Generator) -> Array:
    """A working copy as it comes from a video of twice its size. The encoder wipes out the grain of plain ground."""
    height, width = image.shape[:2]
    full = cv2.resize(image, (2 * width, 2 * height), interpolation=random.choice([cv2.INTER_LINEAR, cv2.INTER_CUBIC]))
    earlier = cv2.getRotationMatrix2D(random.uniform(0, width, 2).tolist(), random.normal(0, 1), random.normal(1, 0.01))
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.width, encoder.height, encoder.pix_fmt, encoder.thread_count = 2 * width, 2 * height, "yuv420p", 1
    encoder.options = {"preset": "veryfast", "tune": "zerolatency", "qp": str(quantiser)}
    for each in (cv2.warpAffine(full, earlier, full.shape[1::-1], borderMode=cv2.BORDER_REFLECT), full):
        (packet,) = encoder.encode(av.VideoFrame.from_ndarray(np.asarray(each, np.uint8), "bgr24"))
        (picture,) = decoder.decode(packet)
    return halved(picture.to_ndarray(format="bgr24"))
