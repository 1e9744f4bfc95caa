import numpy as np
import pytest

from crowd_nodes.calibration.camera_info import resized_camera
from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.errors import InputError
from crowd_nodes.media.images import write_image
from crowd_nodes.stereo.pairs.rectification import RectificationSettings
from crowd_nodes.stereo.pairs.sources import PairingSettings, open_pairs
from crowd_nodes.stereo.pipeline import rectifiers_for
from support.bags import write_bag
from support.images import write_video


def grey(level, size=(32, 24)):
    return np.full((size[1], size[0], 3), level, np.uint8)


def pairs_of(left, right=""):
    return open_pairs(str(left), str(right), PairingSettings())


def cameras(*names):
    return lambda messages: [(name, messages.image(1, grey(level))) for level, name in enumerate(names)]


def test_a_shorter_right_video_leaves_the_last_left_frames_alone(tmp_path):
    left, right = (
        write_video(tmp_path / name, [grey(40 * n) for n in range(count)])
        for name, count in (("l.mp4", 5), ("r.mp4", 3))
    )
    source = pairs_of(left, right)
    assert [pair.right is not None and np.array_equal(pair.image, pair.right) for pair in source] == [1, 1, 1, 0, 0]
    assert "no right one" in source.problem


def test_a_bags_raw_pair_goes_before_its_rectified_one(tmp_path):
    bag = write_bag(tmp_path, "mcap", cameras("/right/image_rect", "/left/image_rect", "/right/image", "/left/image"))
    for source, levels, rectified in (
        (pairs_of(bag), (3, 2), False),
        (pairs_of(bag, bag), (3, 2), False),
        (pairs_of(f"{bag}#/left/image_rect", f"{bag}#/right/image_rect"), (1, 0), True),
    ):
        (pair,) = source
        assert ((pair.image.max(), pair.right.max()), source.is_rectified) == (levels, rectified)


def test_several_rigs_in_a_bag_are_listed(tmp_path):
    bag = write_bag(tmp_path, "ros1", cameras("/front/left/image", "/front/right/image", "/cam0/image", "/cam1/image"))
    with pytest.raises(InputError, match=r"several stereo pairs \(/front/left/image and /front/right/image; /cam0"):
        pairs_of(bag)


def test_a_bags_calibration_is_followed_as_it_changes(tmp_path):
    sizes = [(32, 24), (64, 48)]

    def records(messages):
        for stamp_ns, size in enumerate(sizes, 1):
            for side, camera in zip(
                ("left", "right"), RectifiedRig(32, 24, 30, 15.5, 11.5, 0.1).cameras(), strict=True
            ):
                yield f"/{side}/camera_info", messages.info(stamp_ns, resized_camera(camera, *size))
                yield f"/{side}/image", messages.image(stamp_ns, grey(0, size))

    source = pairs_of(write_bag(tmp_path, "sqlite", records))
    rectifiers = rectifiers_for(source, [], RectificationSettings())
    assert [rectifiers.for_frame(pair).rig.focal_px for pair in source] == [30, 60]


def test_unlike_inputs_and_an_odd_side_by_side_image_are_refused(tmp_path):
    write_image(tmp_path / "odd.png", grey(0, (33, 24)))
    with pytest.raises(InputError, match="same kind"):
        pairs_of(tmp_path, write_video(tmp_path / "r.mp4", [grey(0)]))
    with pytest.raises(InputError, match="even width, not 33"):
        list(pairs_of(tmp_path / "odd.png"))


def test_a_cut_off_image_on_either_side_shifts_no_pair(tmp_path):
    for side in ("left", "right"):
        (tmp_path / side).mkdir()
        for number in range(3):
            write_image(tmp_path / side / f"{number}.png", grey(number))
    for path in (tmp_path / "left/0.png", tmp_path / "right/1.png"):
        path.write_bytes(path.read_bytes()[:40])
    source = open_pairs(str(tmp_path / "left"), str(tmp_path / "right"), PairingSettings())
    alone, whole = source
    assert (alone.index, alone.right, whole.image.max(), whole.right.max()) == (1, None, 2, 2)
    assert "0.png" in source.problem and "1.png" in source.problem
