"""All that `detect` leaves in its folder."""

from __future__ import annotations

import contextlib
import dataclasses
from pathlib import Path

from crowd_nodes.common.frame import Frame
from crowd_nodes.detection.stream import Detections
from crowd_nodes.media.source import Source
from crowd_nodes.results.draw.annotated import AnnotatedWriter
from crowd_nodes.results.draw.boxes import draw_detections
from crowd_nodes.results.tables import TableWriter
from crowd_nodes.results.tally import Tally
from crowd_nodes.results.verify.tables import BOX_COLUMNS, FRAME_COLUMNS, box_cells, frame_cells, people_count


class DetectOutput(contextlib.ExitStack):
    """A blind frame with no box has an empty count, and a row in people.csv with no corners."""

    def __init__(self, folder: Path, source: Source, annotate: bool) -> None:
        super().__init__()
        self.frames = self.boxes = 0
        self.faults = Tally()
        self._people = self.enter_context(TableWriter(folder / "people.csv", (*BOX_COLUMNS, "fault")))
        self._counts = self.enter_context(TableWriter(folder / "counts.csv", (*FRAME_COLUMNS, "count", "fault")))
        self._pictures = None
        if annotate:
            self._pictures = self.enter_context(AnnotatedWriter(folder, source.is_sequence, source.fps))

    def write(self, frame: Frame, found: Detections) -> None:
        which, boxes, fault = frame_cells(frame), found.boxes, found.fault
        count = people_count(boxes, fault)
        rows = [(None,) * 5] if count is None else [box_cells(boxes, row) for row in range(count)]
        self._people.write((*which, *cells, fault) for cells in rows)
        self._counts.write([(*which, count, fault)])
        self.frames, self.boxes = self.frames + 1, self.boxes + len(boxes)
        if fault:
            self.faults.add(fault, frame.index)
        if self._pictures:
            self._pictures.write(dataclasses.replace(frame, image=draw_detections(frame.image, boxes, fault)))
