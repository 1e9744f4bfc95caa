"""Scores the tracker on a labelled clip, beside nearest-neighbour linking."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.common.points import Points
from crowd_nodes.common.progress import with_progress
from crowd_nodes.crowd.pipeline import CrowdPipeline, CrowdSettings
from crowd_nodes.datasets.labels.dronecrowd import clip_and_frame
from crowd_nodes.datasets.labels.tracks import read_tracks
from crowd_nodes.evaluation.tracks.metrics import TrackScores, score_tracks
from crowd_nodes.evaluation.tracks.trials import Damage, damaged, link_nearest, track_points
from crowd_nodes.media.source import Source
from crowd_nodes.media.sources import ImageSource, open_source

COLUMNS = ("clip", "method", "frames", "t_map", "idf1", "switches")
TRACKS = "tracks"
_WORST_FRAMES = 6


@dataclass(frozen=True, eq=False)
class WorstFrame:
    """A frame with many people missed, false or switched, kept so that it can be shown."""

    number: int
    image: Array
    tracks: Points
    truth: Points
    errors: int


@dataclass(frozen=True, eq=False)
class ClipScores:
    name: str
    methods: dict[str, TrackScores]
    worst: list[WorstFrame]

    @property
    def rows(self) -> list[tuple[str, str, int, float, float, int]]:
        return [
            (self.name, method, len(scores.errors), round(scores.t_map, 1), round(scores.idf1, 3), scores.switches)
            for method, scores in self.methods.items()
        ]


def _score(points: list[Points], tracks: list[Points], truth: list[Points], radius_px: float) -> dict[str, TrackScores]:
    outputs = {TRACKS: tracks, "points' ids": points, "nearest": link_nearest(points)}
    return {method: score_tracks(frames, truth, radius_px) for method, frames in outputs.items()}


def score_trajectories(labels: Path, damage: Damage, fps: float, gap_s: float, radius_px: float) -> ClipScores:
    """The tracker alone, on a damaged copy of the labels."""
    truth = read_tracks(labels)
    results = track_points(damaged(truth, damage), fps, gap_s)
    scores = _score([each.points for each in results], [each.tracks for each in results], truth, radius_px)
    return ClipScores(labels.stem, scores, [])


def score_footage(labels: Path, address: str, settings: CrowdSettings, fps: float, radius_px: float) -> ClipScores:
    """The whole pipeline, on the frames that the labels cover."""
    if not settings.track:
        raise InputError("tracks cannot be scored with tracking off")
    labelled, pipeline = read_tracks(labels), CrowdPipeline(settings)
    with _open_clip(address, labels, fps) as source:
        points, tracks, truth = [], [], []
        for number, frame in _numbered(source, len(labelled), "Tracking"):
            result = pipeline.process(frame)
            points.append(result.points)
            tracks.append(result.tracks)
            truth.append(labelled[number])
        if not truth:
            raise InputError(f"{source.name}: none of its frames is labelled in {labels}")
        clip = ClipScores(labels.stem, _score(points, tracks, truth, radius_px), [])
        errors = clip.methods[TRACKS].errors
        worst = np.argsort(-errors, kind="stable")[:_WORST_FRAMES]
        for row, (number, frame) in enumerate(_numbered(source, len(labelled), "Drawing")):
            if row in worst:
                clip.worst.append(WorstFrame(number, frame.image, tracks[row], truth[row], int(errors[row])))
    return clip


def _open_clip(address: str, labels: Path, fps: float) -> Source:
    """A DroneCrowd folder holds many clips: the labels' name says which is meant."""
    source = open_source(address, fps)
    if source.is_live:
        source.close()
        raise InputError(f"{source.name}: a live source has no labels")
    if isinstance(source, ImageSource) and labels.stem.isdigit() and all(map(clip_and_frame, source.paths)):
        paths = [path for path in source.paths if int(path.stem[3:6]) == int(labels.stem)]
        return ImageSource(paths, fps, source.name)
    return source


def _numbered(source: Source, labelled_frames: int, description: str) -> Iterator[tuple[int, Frame]]:
    for frame in with_progress(source, description, source.length):
        named = clip_and_frame(Path(frame.name)) if isinstance(source, ImageSource) else None
        number = named[1] - 1 if named else frame.index
        if number >= labelled_frames:
            return
        yield number, frame
