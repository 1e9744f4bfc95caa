import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.detection.foreign_outputs import ExportInfo, decode

SIDE_PX, CELLS = 64, 84


@given(
    st.sampled_from(["v5", "v8", "suppressed", "detr"]),
    st.tuples(*[st.integers(4, 28)] * 4),
    st.floats(0.3, 1),
    st.integers(0, 2),
    st.integers(0, 9),
)
def test_any_person_is_found_in_every_layout(layout, box, score, person, row):
    x, y, width, height = box
    corners, centred = [x, y, x + width, y + height], np.array([x + width / 2, y + height / 2, width, height])
    scores = np.eye(3)[person] * score
    count, values = {
        "v5": (3 * CELLS, [*centred, 1, *scores]),
        "v8": (CELLS, [*centred, *scores]),
        "suppressed": (10, [*corners, score, person]),
        "detr": (10, [*centred / SIDE_PX, *scores]),
    }[layout]
    rows = np.zeros((count, len(values)))
    rows[row] = values
    found = decode(
        (rows.T if layout == "v8" else rows)[None], SIDE_PX, SIDE_PX, ExportInfo([person], 3, False, False, 0)
    )
    assert np.flatnonzero(found.score).tolist() == [row]
    assert np.allclose([*found.xyxy[row], found.score[row]], [*corners, score])
