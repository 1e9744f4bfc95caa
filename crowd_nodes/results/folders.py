"""The files that each command leaves in its folder. A new output is named here, so that `--overwrite` knows it."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from crowd_nodes.common.output import OutputFolder, ResultFiles

_NUMBER = "[0-9]" * 6
_ANNOTATED = ("annotated.mp4", "annotated/*.jpg")
_GIS = ("points.geojson", "zone_states.geojson", "zone_states.kml", "density.geojson", "density.tif", "mosaic.tif")
_MAPS = (*_GIS, "density.csv", "venue.csv")

COUNT = ResultFiles(("counts.csv", "points.csv"), ("report.html", "tracks.csv", "zone_states.csv", *_MAPS, *_ANNOTATED))
VERIFY = ResultFiles(("counts.csv", "people.csv"), ("report.html", f"clouds/frame_{_NUMBER}.ply", *_ANNOTATED))
SCORES = ResultFiles(("scores.json",), ("report.html", "frames.csv", "results/*_loc.txt"))
TRACK_SCORES = ResultFiles(("track_scores.csv",), ("report.html",))
CALIBRATION = ResultFiles(("left.yaml", "right.yaml"))
SCENES = ResultFiles((*CALIBRATION.always, "labels.csv"), (f"left/pair{_NUMBER}.png", f"right/pair{_NUMBER}.png"))
SVM = ResultFiles(("svm.json",))
DEMO = ResultFiles(("uav_tracks.mp4",), ("uav_density.mp4", "ground_verdicts.mp4"))

# These share report.html, so the files of one would pass for a part of another's run.
_WITH_REPORT = (COUNT, VERIFY, SCORES, TRACK_SCORES)


def output_folder(path: Path, overwrite: bool, files: ResultFiles, inputs: Iterable[object]) -> OutputFolder:
    """Check `--out` now, and call `clear()` just before the first file is written."""
    return OutputFolder(path, overwrite, files, inputs, _WITH_REPORT if files in _WITH_REPORT else ())
