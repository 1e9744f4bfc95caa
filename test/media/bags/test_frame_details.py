"""A recording of drone_camera keeps what the camera knew of its frames."""

import numpy as np
import pytest

from crowd_nodes.media.bags.types import known_types
from crowd_nodes.media.sources import open_source
from support.bags import write_bag


@pytest.mark.parametrize(("is_still", "restarts"), [(False, [True, False, True, False]), (True, [True] * 4)])
def test_stills_stay_stills_and_a_loop_restarts(tmp_path, is_still, restarts):
    def records(messages):
        kind = "crowd_nodes/msg/FrameDetails"
        messages.store.register({kind: known_types().fielddefs[kind]})
        for index in range(4):
            stamp_ns = (10 + index) * 10**8
            yield "/camera/image_raw", messages.image(stamp_ns, np.zeros((6, 8, 3), np.uint8))
            details = messages.make("crowd_nodes/FrameDetails", messages.header(stamp_ns), is_still, index // 2)
            yield "/camera/frame_details", details

    source = open_source(write_bag(tmp_path, "mcap", records))
    assert source.is_sequence != is_still
    assert [(frame.is_still, frame.restarts) for frame in source] == [(is_still, each) for each in restarts]
