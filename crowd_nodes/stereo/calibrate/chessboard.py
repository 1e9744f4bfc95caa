"""A chessboard's inner corners in a stereo pair."""

from __future__ import annotations

import re
from dataclasses import dataclass

import cv2
import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array

_SEARCH_SIDE_PX = 1280
_SEARCH = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
_REFINE_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 0.001)


@dataclass(frozen=True)
class Board:
    """Inner corners across and down, and a square's side."""

    columns: int
    rows: int
    square_m: float

    @classmethod
    def parse(cls, corners: str, square_m: float) -> Board:
        size = re.fullmatch(r"\s*([0-9]{1,2})\s*[xX\N{MULTIPLICATION SIGN},]\s*([0-9]{1,2})\s*", corners)
        if size is None or min(map(int, size.groups())) < 3:
            raise InputError(f"--board {corners}: give the inner corners across and down, from 3x3 to 99x99, like 9x6")
        if not 0.001 <= square_m <= 0.5:
            raise InputError(f"--square {square_m:g}: give a square's side in metres, from 0.001 to 0.5, like 0.025")
        return cls(int(size[1]), int(size[2]), square_m)

    @property
    def corners_m(self) -> Array:
        """N x 3, in the board's own plane, row by row."""
        row, column = np.divmod(np.arange(self.rows * self.columns), self.columns)
        return np.asarray(np.column_stack([column, row, np.zeros_like(row)]) * self.square_m, np.float32)

    def find(self, image: Array) -> Array | None:
        """rows x columns x 2 pixels, or None unless the whole board is seen."""
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        scale = min(1.0, _SEARCH_SIDE_PX / max(grey.shape))
        small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        if min(small.shape) < 32:
            return None
        found, corners = cv2.findChessboardCorners(small, (self.columns, self.rows), flags=_SEARCH)
        if not found:
            return None
        grid = ((corners + 0.5) / scale - 0.5).reshape(self.rows, self.columns, 2)
        # A window that reaches towards the next corner is pulled by it, which doubles the error on slanted boards.
        spacing_px = min(np.linalg.norm(np.diff(grid, axis=axis), axis=-1).min() for axis in (0, 1))
        reach_px = max(2, int(spacing_px / 3.5))
        refined = cv2.cornerSubPix(grey, grid.reshape(-1, 1, 2), (reach_px, reach_px), (-1, -1), _REFINE_UNTIL)
        return np.asarray(refined).reshape(grid.shape)


def same_way_up(grid: Array, other: Array) -> Array:
    """`grid` numbered from the same corner as `other`: a board looks the same when it is turned round."""
    turns = [turned for quarters in range(4) if (turned := np.rot90(grid, quarters)).shape == other.shape]
    diagonal = other[-1, -1] - other[0, 0]
    return np.ascontiguousarray(max(turns, key=lambda turned: float((turned[-1, -1] - turned[0, 0]) @ diagonal)))
