import resource

import numpy as np
import pytest

from crowd_nodes.media.bags import BagSource
from crowd_nodes.media.bags.writer import BagWriter
from support.bags import Messages


def test_a_full_disk_names_the_bag_and_leaves_what_was_written_readable(tmp_path):
    messages, picture = Messages(), np.full((100, 100, 3), 7, np.uint8)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (110_000, limits[1]))
    try:
        with pytest.raises(OSError, match="flight"), BagWriter(tmp_path / "flight") as bag:
            for stamp_ns in range(1, 10):
                image = messages.image(stamp_ns, picture)
                bag.write("/eye", image.__msgtype__, stamp_ns, messages.store.serialize_cdr(image, image.__msgtype__))
                bag.flush()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [frame.stamp_ns for frame in BagSource(tmp_path / "flight")] == [1, 2, 3]
