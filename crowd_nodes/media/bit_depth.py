"""16-bit pixels as 8-bit ones. Most cameras fill only the low 10 or 12 bits, and nothing says how many."""

from __future__ import annotations

import cv2
import numpy as np

from crowd_nodes.common.frame import Array

_DEPTHS_BITS = (8, 10, 12, 14, 16)
_BLOCK_PX = 8
# Averaging blocks of 8 x 8 pixels leaves an eighth of the spread of noise, and most of that of a scene.
_SCENE_SPREAD = 0.25


class BitDepth:
    """Keep one for each camera. The depth is learnt from pictures of a scene, and never falls.

    Scaled by its own maximum, the noise of a capped lens would pass for a bright picture of empty ground.
    """

    def __init__(self) -> None:
        self._bits = 0

    def to_eight_bits(self, pixels: Array) -> Array:
        used_bits = int(pixels.max()).bit_length()
        if used_bits > self._bits and (self._bits or _shows_a_scene(pixels)):
            self._bits = next(bits for bits in _DEPTHS_BITS if bits >= used_bits)
        return np.asarray(pixels >> ((self._bits or 16) - 8), np.uint8)


def _shows_a_scene(pixels: Array) -> bool:
    plane = pixels.reshape(len(pixels), -1).astype(np.float32)
    if min(plane.shape) < 2 * _BLOCK_PX:
        return True
    blocks = cv2.resize(plane, None, fx=1 / _BLOCK_PX, fy=1 / _BLOCK_PX, interpolation=cv2.INTER_AREA)
    return bool(blocks.std() > _SCENE_SPREAD * plane.std())
