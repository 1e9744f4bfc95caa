"""The UAV pipeline's speed."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
from pathlib import Path

import cv2

from crowd_nodes.bench.timing import Figures, mean_period_ms, median_ms, peak_memory_mb
from crowd_nodes.common.errors import InputError
from crowd_nodes.crowd.pipeline import CrowdPipeline, CrowdSettings
from crowd_nodes.media.sources import open_source
from crowd_nodes.media.visibility.health import PictureHealth
from crowd_nodes.results.draw.annotated import VideoWriter
from crowd_nodes.samples import PLAZA_CLIP

FULL_HD, ULTRA_HD = (1920, 1080), (3840, 2160)
STAGE_FRAMES = 12


def write_enlarged_clip(path: Path, size: tuple[int, int], frames: int) -> Path:
    """The start of the bundled clip as an H.264 file of this width and height."""
    source = open_source(PLAZA_CLIP)
    with contextlib.closing(VideoWriter(path, source.fps)) as video:
        for frame in itertools.islice(source, frames):
            video.write(dataclasses.replace(frame, image=cv2.resize(frame.image, size)))
    return path


def time_file(path: str, settings: CrowdSettings, frames: int) -> Figures:
    """The whole pipeline as `count` runs it, then each stage alone."""
    source = open_source(path)
    if len(list(itertools.islice(source, 2))) < 2:
        raise InputError(f"{source.name}: a benchmark needs two frames or more")
    pipeline = CrowdPipeline(settings)
    figures = {"file to points, ms": mean_period_ms(map(pipeline.process, itertools.islice(source, frames)))}
    figures["peak memory, MB"] = peak_memory_mb()
    figures["decoding alone, ms"] = mean_period_ms(itertools.islice(source.frames(), frames))
    few = list(itertools.islice(source, min(frames, STAGE_FRAMES)))
    figures["picture check, ms"] = median_ms(PictureHealth().look, few)
    figures["network and points, ms"] = median_ms(lambda frame: pipeline.localizer.locate(frame.image), few)
    figures["network, ms"] = median_ms(lambda frame: pipeline.localizer.model.run_padded(frame.image), few)
    return figures
