"""Scores the tracker on a labelled clip, beside nearest-neighbour linking."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Frame
from crowd_nodes.common.points import Points
from crowd_nodes.common.progress import with_progress
from crowd_nodes.crowd.pipeline import CrowdPipeline, CrowdResult, CrowdSettings
from crowd_nodes.crowd.tracking.tracker import Tracked
from crowd_nodes.datasets.labels import Sample
from crowd_nodes.datasets.labels.dronecrowd import clip_and_frame
from crowd_nodes.datasets.labels.tracks import read_tracks
from crowd_nodes.evaluation.score_report import WORST_FRAMES, draw_against_labels
from crowd_nodes.evaluation.tracks.metrics import T_MAP_OVERLAPS, TrackScores, score_tracks
from crowd_nodes.evaluation.tracks.trials import Damage, damaged, link_nearest, track_points
from crowd_nodes.media.source import Source
from crowd_nodes.media.sources import ImageSource, open_source
from crowd_nodes.results.report.collect import Timeline, TopFrames
from crowd_nodes.results.report.page import Report
from crowd_nodes.results.tables import TableWriter

COLUMNS = ("clip", "method", "frames", "t_map", "idf1", "switches")
_TRACKS = "tracks"


@dataclass(frozen=True, eq=False)
class ClipScores:
    name: str
    methods: dict[str, TrackScores]
    worst: TopFrames

    @property
    def rows(self) -> list[tuple[str, str, int, float, float, int]]:
        return [
            (self.name, method, len(scores.errors), round(scores.t_map, 1), round(scores.idf1, 3), scores.switches)
            for method, scores in self.methods.items()
        ]


def _score(results: Sequence[Tracked | CrowdResult], truth: list[Points], radius_px: float) -> dict[str, TrackScores]:
    points = [result.points for result in results]
    outputs = {_TRACKS: [each.tracks for each in results], "points' ids": points, "nearest": link_nearest(points)}
    return {method: score_tracks(frames, truth, radius_px) for method, frames in outputs.items()}


def score_trajectories(labels: Path, damage: Damage, fps: float, gap_s: float, radius_px: float) -> ClipScores:
    """The tracker alone, on a damaged copy of the labels."""
    truth = read_tracks(labels)
    return ClipScores(
        labels.stem, _score(track_points(damaged(truth, damage), fps, gap_s), truth, radius_px), TopFrames()
    )


def score_footage(labels: Path, address: str, settings: CrowdSettings, fps: float, radius_px: float) -> ClipScores:
    """The whole pipeline, on the frames that the labels cover."""
    if not settings.track:
        raise InputError("tracks cannot be scored with tracking off")
    labelled, pipeline = read_tracks(labels), CrowdPipeline(settings, sequence=True)
    with _open_clip(address, labels, fps) as source:
        results, truth = [], []
        for number, frame in _numbered(source, len(labelled), "Tracking"):
            result = pipeline.process(frame)
            results.append(Tracked(result.points, result.velocity_px_s, result.tracks, result.link))
            truth.append(labelled[number])
        if not results:
            raise InputError(f"{source.name}: none of its frames is labelled in {labels}")
        clip = ClipScores(labels.stem, _score(results, truth, radius_px), TopFrames(WORST_FRAMES))
        errors = clip.methods[_TRACKS].errors
        worst = np.argsort(-errors, kind="stable")[:WORST_FRAMES]
        for row, (number, frame) in enumerate(_numbered(source, len(labelled), "Drawing")):
            if row in worst:
                caption = f"Frame {number}: {len(truth[row])} labelled (rings); {errors[row]} missed, false or switched"
                drawing = draw_against_labels(frame.image, results[row].tracks, Sample.of_points(labels, truth[row].xy))
                clip.worst.offer(errors[row], caption, drawing.copy)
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


def write_results(folder: Path, clips: Sequence[ClipScores], subtitle: str) -> None:
    rows = [row for clip in clips for row in clip.rows]
    with TableWriter(folder / "track_scores.csv", COLUMNS) as table:
        table.write(rows)
    report = Report("Tracking evaluation", subtitle)
    tracks = [clip.methods[_TRACKS] for clip in clips]
    means = {
        "Mean T-mAP": np.mean([each.t_map for each in tracks]),
        "Mean IDF1": np.mean([each.idf1 for each in tracks]),
    }
    report.facts({"Clips": len(clips), **means, "Identity switches": sum(each.switches for each in tracks)})
    report.table("Scores", ("Clip", "Method", "Frames", "T-mAP", "IDF1", "Switches"), rows)
    worst = min(clips, key=lambda clip: clip.methods[_TRACKS].idf1)
    curves = {method: scores.curves[T_MAP_OVERLAPS[1]] for method, scores in worst.methods.items()}
    report.precision_recall(
        {f"{worst.name}: {name}": (curve.recall, curve.precision) for name, curve in curves.items()}
    )
    timelines = {method: Timeline() for method in worst.methods}
    for method, scores in worst.methods.items():
        for row, errors in enumerate(scores.errors):
            timelines[method].add(row, errors)
    report.timeline(f"Misses, false points and switches in {worst.name}", timelines, "frame", "errors")
    report.gallery("Worst frames", worst.worst)
    report.write(folder / "report.html")
