"""Labelled trajectories: DroneCrowd's .mat, PETS's XML, MOTChallenge's rows, or a table with a header."""

from __future__ import annotations

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import scipy.io

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.common.points import Points
from crowd_nodes.datasets.labels.sample import corners_of, heads_of
from crowd_nodes.datasets.labels.table import Table, read_table, read_text

MAX_FRAMES = 1_000_000
_COLUMNS = ("frame", "track_id", "x", "y")


def read_tracks(path: Path) -> list[Points]:
    """The people of each frame, from frame 0 to the last that has a label."""
    rows = {".mat": _dronecrowd_rows, ".xml": _pets_rows}.get(path.suffix.lower(), _table_rows)(path)
    if not len(rows):
        raise InputError(f"{path}: no labelled person in this file")
    if not (np.abs(rows) < 2**31).all() or not 0 <= rows[:, 0].min() <= rows[:, 0].max() < MAX_FRAMES:
        raise InputError(f"{path}: its numbers must be finite, and its frames from the first to the {MAX_FRAMES:,}th")
    # Sorts by frame. DroneCrowd has a few ids twice in a frame: the first stays.
    rows = rows[np.unique(rows[:, :2], axis=0, return_index=True)[1]]
    frames = np.split(rows, np.searchsorted(rows[:, 0], np.arange(1, rows[-1, 0] + 1)))
    return [Points.of(frame[:, 2:], track_id=frame[:, 1]) for frame in frames]


def _dronecrowd_rows(path: Path) -> Array:
    with path.open("rb") as file:
        try:
            rows = np.asarray(scipy.io.loadmat(file)["anno"], float)[:, :6].reshape(-1, 3, 2)
        except Exception:  # SciPy reports a damaged file with errors of many kinds
            raise InputError(f"{path}: not a .mat file with `anno` rows of frame, id, x1, y1, x2, y2") from None
    return np.hstack([rows[:, 0], rows[:, 1:].mean(axis=1)])


def _pets_rows(path: Path) -> Array:
    try:
        cells = [
            [frame.attrib["number"], person.attrib["id"], *(box.attrib[key] for key in ("xc", "yc", "w", "h"))]
            for frame in ElementTree.fromstring(read_text(path).strip()).iter("frame")
            for person in frame.iter("object")
            for box in person.iter("box")
        ]
        rows = np.array(cells, float).reshape(-1, 6)
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{path}: not PETS's XML: {error}") from None
    except KeyError as error:
        raise InputError(f"{path}: not PETS's XML: an element lacks {error}") from None
    rows[:, 2:4] -= rows[:, 4:] / 2
    return np.hstack([rows[:, :2], heads_of(corners_of(rows[:, 2:]))])


def _table_rows(path: Path) -> Array:
    table = read_table(path)
    if not table.headings:
        return _mot_rows(table)
    header = table.headings[-1]
    names = ["_".join(cell.lower().split()) for cell in header.cells]
    names = ["track_id" if name == "id" else name for name in names]
    if missing := [name for name in _COLUMNS if name not in names]:
        raise header.fault(f"the header lacks {', '.join(missing)}")
    return np.array([row.numbers(*map(names.index, _COLUMNS)) for row in table.rows])


def _mot_rows(table: Table) -> Array:
    """frame (from 1), id, left, top, width, height, and 0 next if the row is to be ignored."""
    wanted = [row for row in table.rows if row.cells[6:7] != ["0"]]
    rows = np.array([row.numbers(*range(6)) for row in wanted]).reshape(-1, 6)
    return np.hstack([rows[:, :2] - (1, 0), heads_of(corners_of(rows[:, 2:]))])
