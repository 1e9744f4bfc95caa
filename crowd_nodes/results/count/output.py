"""A whole recording through the crowd pipeline and the mapper, into a folder of results."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
from collections.abc import Callable
from pathlib import Path

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.common.output import OutputFolder
from crowd_nodes.common.progress import with_progress
from crowd_nodes.crowd.mapping.mapper import NO_ORIGIN, GroundResult, Mapper, MapperSettings, Observation
from crowd_nodes.crowd.mapping.recorded_view import RecordedView
from crowd_nodes.crowd.pipeline import CrowdPipeline, CrowdResult, CrowdSettings
from crowd_nodes.media.source import Source
from crowd_nodes.results.count.features import CrowdFeatures
from crowd_nodes.results.count.report import CrowdReport
from crowd_nodes.results.count.tables import CrowdTables, write_density_table
from crowd_nodes.results.draw.annotated import AnnotatedWriter
from crowd_nodes.results.draw.crowd import CrowdPainter


class CountRun:
    """Checks everything that it can before it writes anything."""

    def __init__(self, source: Source, view: RecordedView, crowd: CrowdSettings, mapping: MapperSettings) -> None:
        self._source, self._view = source, view
        self._mapper = Mapper(mapping, view.origin)
        if self._mapper.zones and not view.can_map:
            raise InputError(f"{mapping.zones}: zones cannot be placed, as there are {view.notes[-1]}")
        if view.origin is None and any(zone.geographic for zone in self._mapper.zones):
            raise InputError(f"{mapping.zones}: {NO_ORIGIN}")
        self._pipeline = CrowdPipeline(crowd, source.is_sequence)
        self._painter = CrowdPainter()
        self.report = CrowdReport(self._mapper, source.is_sequence)

    @property
    def losses(self) -> list[str]:
        """What went wrong on the way."""
        return [*self.report.faults, *filter(None, [self._source.problem])]

    def write(self, output: OutputFolder, annotate: bool) -> None:
        """A run that is interrupted, as that of a stream must be, still leaves whole files and a report."""
        source, origin = self._source, self._view.origin
        frames = iter(source)
        if (first := next(frames, None)) is None:
            raise InputError(f"{source.name}: it holds no frame")
        folder = output.clear()
        features = CrowdFeatures(folder, origin) if origin else None
        stopped = ["the run was stopped before the end of its input"]
        with contextlib.ExitStack() as stack:
            stack.callback(self._finish, folder, features, stopped)
            tables = stack.enter_context(CrowdTables(folder))
            pictures = (
                stack.enter_context(AnnotatedWriter(folder, source.is_sequence, source.fps)) if annotate else None
            )
            for frame in with_progress(itertools.chain([first], frames), "Counting", source.length):
                elapsed_ns = frame.stamp_ns - first.stamp_ns
                result = self._pipeline.process(frame)
                ground = self._map(frame, elapsed_ns, result)
                tables.write(frame, result, ground)
                if features:
                    features.write(frame, result.points, ground)
                self.report.add(frame, elapsed_ns / 1e9, result, ground, self._annotate(frame, result, pictures))
            stopped.clear()

    def _annotate(self, frame: Frame, result: CrowdResult, pictures: AnnotatedWriter | None) -> Callable[[], Array]:
        """Write the frame's picture if all are wanted, and give a way to get it for the report."""
        if pictures is None:
            return lambda: CrowdPainter().draw(frame.image, result.points, result.fault)
        drawing = self._painter.draw(frame.image, result.points, result.fault, frame.stamp_ns, result.motion)
        pictures.write(dataclasses.replace(frame, image=drawing))
        return lambda: drawing

    def _map(self, frame: Frame, elapsed_ns: int, result: CrowdResult) -> GroundResult:
        observation = Observation(frame.stamp_ns, result.points, result.velocity_px_s, result.fault)
        if not self._view.can_map:
            return self._mapper.unmapped(observation, "")
        if not self._source.is_sequence:
            self._mapper.forget()
        try:
            camera, pose = self._view.at(frame, elapsed_ns)
        except InputError as error:
            return self._mapper.unmapped(observation, str(error))
        return self._mapper.process(observation, camera, pose)

    def _finish(self, folder: Path, features: CrowdFeatures | None, stopped: list[str]) -> None:
        notes = [*stopped, *self.losses, *self._view.notes]
        self.report.page(self._source.name, notes).write(folder / "report.html")
        if self.report.ground.density.grid is not None:
            write_density_table(folder, self.report.ground.density.grid, self._view.origin)
        if features:
            features.finish(self._mapper.placed_zones, self.report.ground, self._mapper.settings.levels)
