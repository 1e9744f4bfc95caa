"""Photographed people, from files or cut out of a fixed camera's footage, and a body's relief to go with each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.media.images import list_images, open_header

_LEAST_HEIGHT_PX = 60
_MARGIN_PX = 4


def read_portraits(folder: Path) -> list[Array]:
    """Pictures of one upright person on a transparent ground, cut to the figure. Colour is multiplied by alpha."""
    portraits = []
    for path in list_images(folder):
        with open_header(path, str(path)) as file:
            picture = np.asarray(file.convert("RGBA").convert("RGBa"))[..., [2, 1, 0, 3]]
        x, y, width, height = cv2.boundingRect(np.ascontiguousarray(picture[..., 3]))
        if picture[..., 3].all() or not width:
            raise InputError(f"{path}: a portrait must show one person on a transparent ground")
        portraits.append(np.ascontiguousarray(picture[y : y + height, x : x + width]))
    if not portraits:
        raise InputError(f"{folder}: the folder holds no images")
    return portraits


def _moving(frame: Array, background: Array) -> Array:
    changed = (cv2.cvtColor(cv2.absdiff(frame, background), cv2.COLOR_BGR2GRAY) > 30).astype(np.uint8)
    return cv2.morphologyEx(cv2.medianBlur(changed, 3), cv2.MORPH_CLOSE, np.ones((5, 3), np.uint8))


def _walkers(frame: Array, moving: Array, busy: Array) -> Iterator[Array]:
    """BGRA pictures of the moving shapes that have the proportions of one upright person."""
    for outline in cv2.findContours(moving, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        corner = x - _MARGIN_PX, y - _MARGIN_PX
        window = np.s_[max(corner[1], 0) : y + height + _MARGIN_PX, max(corner[0], 0) : x + width + _MARGIN_PX]
        picture = frame[window]
        whole = picture.shape[:2] == (height + 2 * _MARGIN_PX, width + 2 * _MARGIN_PX)
        clean = moving[window].sum() > 0.45 * width * height and busy[window].mean() < 0.02
        if whole and clean and height >= _LEAST_HEIGHT_PX and 0.3 < width / height < 0.45:
            alpha = np.zeros(picture.shape[:2], np.uint8)
            cv2.drawContours(alpha, [outline - corner], -1, (255,), cv2.FILLED)
            yield np.dstack([picture, alpha * cv2.dilate(moving[window], np.ones((2, 2), np.uint8))])


def _clothes(picture: Array) -> Array:
    return np.concatenate([cv2.mean(part[..., :3], part[..., 3])[:3] for part in np.array_split(picture, 3)])


def cut_out_walkers(frames: Sequence[Array], count: int) -> list[Array]:
    """Tall walkers that are dressed as differently as can be, as BGRA pictures."""
    background = np.median(np.stack(frames[:: max(1, len(frames) // 7)]), axis=0).astype(np.uint8)
    masks = [_moving(frame, background) for frame in frames]
    # Where people linger they stay in the background, and leave a ghost when they go.
    busy = np.mean(masks, axis=0) > 0.25
    walkers = (each for frame, mask in zip(frames, masks, strict=True) for each in _walkers(frame, mask, busy))
    found = sorted(walkers, key=len, reverse=True)
    if len(found) < count:
        raise InputError(f"the clip shows {len(found)} people walking apart, and the scene needs {count}")
    clothes = np.array([_clothes(picture) for picture in found])
    chosen = [0]
    while len(chosen) < count:
        chosen.append(int(np.linalg.norm(clothes[:, None] - clothes[chosen], axis=-1).min(axis=1).argmax()))
    return [found[index] for index in chosen]


def enlarge(picture: Array, height_px: int, weave: Array) -> Array:
    """A smooth outline, and the fine grain of cloth that a camera so near would see. Colour is multiplied by alpha."""
    size = round(picture.shape[1] * height_px / len(picture)), height_px
    large = cv2.resize(picture, size, interpolation=cv2.INTER_CUBIC).astype(np.float32)
    alpha = np.clip((cv2.GaussianBlur(large[..., 3], (0, 0), height_px / len(picture)) / 255 - 0.55) * 5 + 0.5, 0, 1)
    colour = np.clip(large[..., :3] + 6 * weave[: size[1], : size[0], None], 0, 255)
    return np.asarray(np.dstack([colour * alpha[..., None], 255 * alpha]), np.uint8)


def body_depth_m(picture: Array, texel_m: float) -> Array:
    """The outline blown up like a balloon, with one leg put forward."""
    inside_m = texel_m * cv2.distanceTransform((picture[..., 3] > 127).astype(np.uint8), cv2.DIST_L2, 5)
    down, across = np.indices(inside_m.shape) / np.reshape(inside_m.shape, (2, 1, 1))
    stride_m = 0.35 * np.maximum(down - 0.5, 0) * np.tanh(8 * (across - 0.5))
    depth_m = 0.07 + stride_m - np.sqrt(np.minimum(inside_m, 0.2) * 0.12)
    return np.asarray(cv2.GaussianBlur(depth_m.astype(np.float32), (0, 0), 2))
