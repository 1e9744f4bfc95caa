import numpy as np

from crowd_nodes.datasets.drafts.drafting import Draft
from crowd_nodes.datasets.drafts.selection import most_useful


def picks(count, *frames):
    drafts = [
        Draft(index, "", 0, (1, 1), np.zeros((0, 2)), doubt, np.array([look]))
        for index, (look, doubt) in enumerate(frames)
    ]
    return [draft.index for draft in most_useful(drafts, count)]


def test_a_sure_frame_of_a_new_scene_comes_before_an_unsure_twin():
    assert picks(2, (0, 0.4), (0.01, 0.5), (1, 0)) == [1, 2]


def test_of_two_new_scenes_the_unsure_one_comes_first():
    assert picks(2, (0, 0.5), (1, 0), (-1, 0.2)) == [0, 2]


def test_a_copy_is_never_picked():
    assert picks(3, (0, 0), (0, 0), (1, 0)) == [0, 2]
