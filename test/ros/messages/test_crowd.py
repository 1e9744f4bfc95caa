"""What the mapper node is told of a frame is what `count` tells its mapper."""

import dataclasses

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message

from crowd_nodes.common.count_error import CountError
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Frame
from crowd_nodes.common.points import Points
from crowd_nodes.crowd.mapping.observation import Observation
from crowd_nodes.crowd.pipeline import CrowdResult
from crowd_nodes.crowd.tracking.link import FrameLink
from crowd_nodes.media.visibility.regions import Visibility
from crowd_nodes.ros.messages.conversions import make_header
from crowd_nodes.ros.messages.crowd import to_details, to_observation, to_points

FRAME = Frame(np.zeros((60, 90, 3), np.uint8), 7 * 10**9, is_still=True, time_shift_ns=-5)
RESULT = CrowdResult(
    points=Points.of([(1, 2), (30, 40)], (0.5, 0.75), (4, 9)),
    density=np.zeros((1, 1)),
    visibility=Visibility(np.array([[0, 1, 2], [3, 0, 6]], np.uint8), 90, 60),
    tracks=Points.of(),
    velocity_px_s=np.array([(1.5, -2), (np.nan, np.nan)]),
    resolved_px=11.1,
    people=np.array([1.25, 3.5], np.float32),
    error=CountError(0.3, 0.7),
    person_px=12.3,
    link=FrameLink(5, 6, np.arange(9).reshape(3, 3) / 7),
)


def sent():
    header = make_header(FRAME.stamp_ns, "eye")
    messages = to_points(RESULT, FRAME, header), to_details(RESULT, FRAME, header)
    return [deserialize_message(serialize_message(each), type(each)) for each in messages]


def test_every_field_of_an_observation_crosses_the_topics():
    direct = Observation.of(FRAME, RESULT)
    assert all(getattr(direct, field.name) is not field.default for field in dataclasses.fields(direct))
    np.testing.assert_equal(dataclasses.asdict(to_observation(*sent())), dataclasses.asdict(direct))
    assert sent()[0].count == RESULT.count == 5


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("people", [1.0]),
        ("people", [1.0, np.nan]),
        ("visibility_columns", 4),
        ("visibility_columns", 0),
        ("visibility", [200] * 6),
        ("homography", [1.0]),
        ("resolved_px", np.nan),
    ],
)
def test_details_that_make_no_sense_are_refused(field, value):
    points, details = sent()
    setattr(details, field, value)
    with pytest.raises(InputError, match="CrowdDetails"):
        to_observation(points, details)
