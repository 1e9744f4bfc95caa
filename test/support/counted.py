"""Results of the crowd pipeline and the mapper, made up for the tests of what is written from them."""

import math

import numpy as np

from crowd_nodes.common.count_error import CountError
from crowd_nodes.common.frame import Frame
from crowd_nodes.common.points import Points
from crowd_nodes.crowd.mapping.mapper import GroundResult
from crowd_nodes.crowd.pipeline import CrowdResult
from crowd_nodes.crowd.recording import CountedFrame
from crowd_nodes.media.visibility.regions import Visibility

GREY = np.full((200, 300, 3), 128, np.uint8)


def crowd_result(points, cells=((0,),), link=None):
    return CrowdResult(
        points=points,
        density=np.zeros((25, 38), np.float32),
        visibility=Visibility(np.array(cells, np.uint8), 300, 200),
        tracks=Points.of(),
        velocity_px_s=np.full((len(points), 2), np.nan),
        resolved_px=6.0,
        people=np.ones(len(points)),
        error=CountError(0.2, 0),
        person_px=math.nan,
        link=link,
    )


def counted_frame(time_s, people=0, cells=((0,),), zones=()):
    unknown = np.full((people, 2), np.nan)
    result = crowd_result(Points.of(np.full((people, 2), 100)), cells)
    ground = GroundResult(unknown, unknown, unknown, list(zones), "")
    return CountedFrame(Frame(GREY, round(time_s * 1e9), round(time_s * 10)), time_s, None, result, ground)
