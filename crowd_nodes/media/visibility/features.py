"""Measures of light and detail in each cell of a picture."""

from __future__ import annotations

import functools

import cv2
import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.common.small_copy import SmallCopy, halved

CELL_PX = 32  # of the working copy
_LIT_BRIGHTEST = 80  # grey levels


def working_copy(image: Array) -> Array:
    """The small copy of an image, made a whole number of cells."""
    return _in_whole_cells(SmallCopy.of(image).colour)


def _in_whole_cells(image: Array) -> Array:
    """Repeating a few rows leaves the sharpness as it is, which interpolating would not."""
    height, width = (CELL_PX * max(1, round(side / CELL_PX)) for side in image.shape[:2])
    if width == image.shape[1]:  # whole rows are copied several times as fast
        return np.asarray(image[np.arange(height) * len(image) // height])
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_NEAREST)


class CellMeasures:
    """Arrays of rows x columns for a picture. Light is in grey levels. Most frames need only a few of them."""

    def __init__(self, small: SmallCopy) -> None:
        self._small = small
        self.pyramid = [_in_whole_cells(small.grey)]
        self._rows, self._columns = (side // CELL_PX for side in self.pyramid[0].shape)
        for _ in range(2):
            self.pyramid.append(cv2.pyrDown(self.pyramid[-1]))

    @classmethod
    def of(cls, image: Array) -> CellMeasures:
        return cls(SmallCopy.of(image))

    @functools.cached_property
    def colour(self) -> Array:
        """The BGR working copy."""
        return _in_whole_cells(self._small.colour)

    @functools.cached_property
    def brightest(self) -> Array:
        """In any channel."""
        return self.max(functools.reduce(cv2.max, cv2.split(halved(halved(self.colour)))))

    @functools.cached_property
    def is_well_lit(self) -> bool:
        """Whether a dark cell is shade, and not the night."""
        return bool(np.median(self.brightest) > _LIT_BRIGHTEST)

    @functools.cached_property
    def darkest(self) -> Array:
        return np.asarray(255 - self.max(255 - self.pyramid[2]))

    @functools.cached_property
    def light(self) -> Array:
        return self.mean(self.pyramid[2])

    @functools.cached_property
    def detail(self) -> Array:
        """The strongest contrast of about a far person's size."""
        return self.max(cv2.absdiff(self.pyramid[2], cv2.blur(self.pyramid[2], (3, 3))))

    @functools.cached_property
    def gist(self) -> Array:
        """The logarithms of the light and of the fine grain in each cell. Whatever hides people changes one."""
        return np.asarray(np.log(np.dstack([self.light + 8, self.grain(self.pyramid[1]) + 1])))

    def grain(self, grey: Array) -> Array:
        """The usual contrast, eight times as strong, so that the grain of plain ground is not rounded away."""
        return self.mean(cv2.convertScaleAbs(cv2.Laplacian(grey, cv2.CV_16S, ksize=3)))

    def mean(self, values: Array) -> Array:
        """Of each cell, for a uint8 image of the size of any level of the pyramid."""
        side = len(values) // self._rows
        strips = values.reshape(self._rows, side, -1).sum(axis=1, dtype=np.uint16)
        return np.asarray(strips.reshape(self._rows, self._columns, side) @ np.full(side, side**-2.0, np.float32))

    def max(self, values: Array) -> Array:
        side = len(values) // self._rows
        strips = np.ascontiguousarray(values.reshape(self._rows, side, -1).max(axis=1).T)
        return np.asarray(strips.reshape(self._columns, side, self._rows).max(axis=1).T, np.float32)
