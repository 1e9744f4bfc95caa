"""From a frame to the people in it: what the localizer node and `count` both run."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from crowd_nodes.common.count_error import CountError
from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.common.points import Points
from crowd_nodes.common.settings import setting
from crowd_nodes.crowd.mapping.resolution import resolved_spacing_px
from crowd_nodes.crowd.points.localizer import Localizer, LocalizerSettings
from crowd_nodes.crowd.points.motion import FrameHistory
from crowd_nodes.crowd.tracking.camera_motion import CameraMotion
from crowd_nodes.crowd.tracking.link import FrameLink
from crowd_nodes.crowd.tracking.tracker import Tracker
from crowd_nodes.media.visibility.health import PictureHealth
from crowd_nodes.media.visibility.regions import Visibility


@dataclass(frozen=True)
class CrowdSettings(LocalizerSettings):
    motion: bool = setting(
        True, "In a sequence, take movement as evidence of a person. Off, each frame is judged alone."
    )
    track: bool = setting(True, "Give people identities from frame to frame of a sequence.")
    track_gap_s: float = setting(2.0, "How long a track waits for a person who is not seen, in seconds.", 0.1, 30)


@dataclass(frozen=True, eq=False)
class CrowdResult:
    """One frame's people.

    `points` are the confident ones, the same with or without tracking. `velocity_px_s` has a row for each, with the
    camera's motion taken out, and NaN where unknown. `tracks` are the confirmed tracks, smoothed and with gaps bridged.
    `visibility` is where people could be seen. `link` ties a tracked frame to the one before. `resolved_px` is how
    far apart in the image the model needs people to be to show a dangerous density.

    `people` is how many people each point stands for: less than one if it is doubtful, and more where heads cannot be
    told apart. `person_px` is the usual width of a person in this image, or NaN if the model does not tell.
    """

    points: Points
    density: Array
    visibility: Visibility
    tracks: Points
    velocity_px_s: Array
    resolved_px: float
    people: Array
    error: CountError
    person_px: float
    link: FrameLink | None = None

    @property
    def fault(self) -> str:
        """Why the picture cannot be trusted, if it cannot."""
        return self.visibility.fault

    @property
    def motion(self) -> Array | None:
        """The background's homography from the last frame."""
        return self.link.homography if self.link else None

    @property
    def count(self) -> int:
        """How many people, or -1 for a blind frame in which nobody was found."""
        count = round(float(self.people.sum()))
        return -1 if self.fault and not count else count

    @property
    def low(self) -> int:
        """The lower end of the count's 90% interval."""
        return self.error.interval(max(self.count, 0))[0]

    @property
    def high(self) -> float:
        """The upper end, which allows for the unseen part of the picture. It is infinite if there is a fault."""
        return self.visibility.widened(self.error.interval(max(self.count, 0))[1])


class CrowdPipeline:
    """Checks the picture, finds the people and, in a sequence, follows them."""

    def __init__(self, settings: CrowdSettings) -> None:
        self.localizer = Localizer(settings)
        self._resolved_px = resolved_spacing_px(self.localizer.model.info)
        self._health = PictureHealth()
        self._history = FrameHistory() if settings.motion and self.localizer.is_calibrated else None
        self._camera_motion = CameraMotion()
        self._tracker = Tracker(settings.track_gap_s) if settings.track else None

    def continue_from(self, old: CrowdPipeline) -> None:
        """Take over a stream from a pipeline with other settings. Tracks go on, and a frozen picture stays one."""
        self._health = old._health
        if self._tracker and old._tracker:
            old._tracker.gap_s = self._tracker.gap_s
            self._tracker, self._camera_motion = old._tracker, old._camera_motion

    def process(self, frame: Frame) -> CrowdResult:
        visibility = self._health.look(frame)
        found = self.localizer.locate(frame.image, frames=self._history.pair(frame) if self._history else None)
        confident = found.points.score >= self.localizer.threshold
        points = found.points[confident]
        result = CrowdResult(
            points=points,
            density=found.density,
            visibility=visibility,
            tracks=Points.of(),
            velocity_px_s=np.full((len(points), 2), np.nan),
            resolved_px=self._resolved_px,
            people=found.people[confident],
            error=found.error,
            person_px=found.person_px,
        )
        if self._tracker is None or frame.is_still:
            return result
        homography = self._camera_motion.update(frame.image, points.xy, visibility)
        tracked = self._tracker.follow(frame, visibility, points, found.points[~confident], homography)
        return replace(
            result, points=tracked.points, tracks=tracked.tracks, velocity_px_s=tracked.velocity_px_s, link=tracked.link
        )
