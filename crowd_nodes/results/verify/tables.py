"""people.csv and counts.csv, as `verify` writes them."""

from __future__ import annotations

from pathlib import Path

from crowd_nodes.common.boxes import Boxes, Verdict
from crowd_nodes.common.frame import Frame
from crowd_nodes.common.points import NO_TRACK
from crowd_nodes.results.draw.boxes import verdict_counts
from crowd_nodes.results.tables import TableWriter
from crowd_nodes.stereo.verifier import Verification

FRAME_COLUMNS = ("frame", "name", "stamp")
BOX_COLUMNS = (*FRAME_COLUMNS, "x1", "y1", "x2", "y2", "score")
_MOTION = tuple(frame + axis for frame in ("", "odom_") for axis in ("x", "y", "z", "vx", "vy", "vz"))
PEOPLE_COLUMNS = (*BOX_COLUMNS, "verdict", "reason", "distance_m", "track_id", "fault", *_MOTION)
COUNT_COLUMNS = (*FRAME_COLUMNS, "count", "real", "pseudo", "unknown", "fault")


def people_count(boxes: Boxes, fault: str) -> int | None:
    """How many to treat as people. None, not zero, if a blind frame shows nobody."""
    count = int((boxes.verdict != Verdict.PSEUDO).sum())
    return None if fault and not count else count


class PeopleTables:
    """A blind frame with no box still has a row in people.csv: no corners, the verdict unknown, and the fault."""

    def __init__(self, folder: Path) -> None:
        self._people = TableWriter(folder / "people.csv", PEOPLE_COLUMNS)
        self._counts = TableWriter(folder / "counts.csv", COUNT_COLUMNS)

    def write(self, frame: Frame, found: Verification) -> None:
        which, boxes, fault, motion = frame_cells(frame), found.boxes, found.fault, found.motion
        count = people_count(boxes, fault)
        if count is None:
            self._people.write([(*which, *[None] * 5, "unknown", fault, None, None, fault, *[None] * len(_MOTION))])
            self._counts.write([(*which, *[None] * 4, fault)])
            return
        numbers = (motion.table.round(3) + 0.0).tolist()
        self._people.write((*which, *_cells(boxes, row), fault, *numbers[row]) for row in range(len(boxes)))
        self._counts.write([(*which, count, *verdict_counts(boxes).values(), fault)])

    def close(self) -> None:
        self._people.close()
        self._counts.close()


def frame_cells(frame: Frame) -> tuple[object, ...]:
    return frame.index, frame.name, f"{frame.stamp_ns // 10**9}.{frame.stamp_ns % 10**9:09d}"


def box_cells(boxes: Boxes, row: int) -> tuple[object, ...]:
    return *(round(side, 2) for side in boxes.xyxy[row].tolist()), round(float(boxes.score[row]), 4)


def _cells(boxes: Boxes, row: int) -> tuple[object, ...]:
    return (
        *box_cells(boxes, row),
        Verdict(boxes.verdict[row]).name.lower(),
        boxes.reason[row],
        round(float(boxes.distance_m[row]), 3),
        None if boxes.track_id[row] == NO_TRACK else int(boxes.track_id[row]),
    )
