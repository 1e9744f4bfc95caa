from pathlib import Path

import cv2
import numpy as np
import pytest

from crowd_nodes.calibration.files import read_calibration
from crowd_nodes.cli.main import main
from crowd_nodes.common.errors import InputError
from crowd_nodes.stereo.calibrate.chessboard import Board, same_way_up
from crowd_nodes.stereo.calibrate.zhang import calibrate
from crowd_nodes.stereo.pairs.alignment import check_alignment
from crowd_nodes.stereo.pairs.frame import StereoFrame
from crowd_nodes.stereo.pairs.rectification import Rectifier
from support import calibrations as known

BOARD = Board(7, 6, 0.05)
TILTS = [(0.4, 0), (-0.4, 0.1), (0.1, 0.45), (0, -0.45), (0.3, 0.3), (-0.3, -0.3), (0.3, -0.35), (-0.35, 0.3)]
OPENCV_SAMPLES = Path("/usr/share/doc/opencv-doc/examples/data")


def board_pair(index, tilt):
    """Through lenses with no distortion, so that each image is a homography of the board."""
    squares = np.pad(np.indices((7, 8)).sum(axis=0) % 2 * 200 + 30, 1, constant_values=230).astype(np.uint8)
    print_out = cv2.GaussianBlur(squares.repeat(40, 0).repeat(40, 1), (0, 0), 1.2)
    turn = cv2.Rodrigues(np.array([*tilt, 0.1 * index - 0.3]))[0]
    centre_m = np.array([0.06 + 0.1 * np.cos(index), 0.08 * np.sin(2 * index), 0.95])
    texel_m = BOARD.square_m / 40
    left_from_print = np.column_stack([turn[:, :2] * texel_m, centre_m - turn[:, :2] @ (200, 180) * texel_m])
    right_from_print = known.RIGHT_FROM_LEFT[:3] @ np.vstack([left_from_print, (0, 0, 1)])
    left, right = (
        cv2.warpPerspective(cv2.cvtColor(print_out, cv2.COLOR_GRAY2BGR), homography, known.SIZE, borderValue=(128,) * 3)
        for homography in (known.LEFT_K @ left_from_print, known.RIGHT_K @ right_from_print)
    )
    return StereoFrame(left, 0, index, f"{index}.png", right)


@pytest.fixture(scope="module")
def pairs():
    return [board_pair(index, tilt) for index, tilt in enumerate(TILTS)]


def test_it_recovers_the_rig_and_drops_the_bad_views(pairs):
    mismatched = StereoFrame(pairs[0].image, 0, 8, "moved.png", pairs[4].right)
    blank = StereoFrame(pairs[0].image, 0, 9, "blank.png", np.zeros_like(pairs[0].image))
    result = calibrate([*pairs, mismatched, blank], BOARD, "boards")
    assert [name for name, _ in result.dropped] == ["frame 9 (blank.png)", "frame 8 (moved.png)"]
    assert result.calibration.baseline_m == pytest.approx(known.BASELINE_M, rel=0.005)
    assert result.calibration.left.matrix == pytest.approx(known.LEFT_K, abs=2.5)
    assert max(result.rms_px, result.row_error_px) < 0.15


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda pairs: [StereoFrame(pair.right, right=pair.image) for pair in pairs], "exchange --left and --right"),
        (lambda pairs: [StereoFrame(pair.image, right=pair.image) for pair in pairs], "same pictures"),
        (lambda pairs: pairs[:3], "3 of 3 pairs, and 5 are needed"),
        (lambda _: [board_pair(index, (0, 0)) for index in range(6)], "tilt varies by only"),
        (lambda pairs: [StereoFrame(pairs[n].image, right=pairs[n - 1].right) for n in range(6)], "do not agree"),
    ],
)
def test_views_that_give_no_sound_calibration_are_refused(pairs, spoil, cause):
    with pytest.raises(InputError, match=cause):
        calibrate(spoil(pairs), BOARD, "boards")


@pytest.mark.parametrize(("corners", "square_m"), [("9", 0.025), ("2x9", 0.025), ("9x6", 25), ("9x6", float("nan"))])
def test_a_senseless_board_is_refused(corners, square_m):
    with pytest.raises(InputError, match=r"--board|in metres"):
        Board.parse(corners, square_m)


@pytest.mark.parametrize("quarters", range(4))
def test_corners_are_numbered_alike_in_both_images(quarters):
    grid = np.indices((5, 5)).transpose(1, 2, 0) * 10.0
    assert np.array_equal(same_way_up(np.rot90(grid + 3, quarters), grid), grid + 3)


@pytest.mark.skipif(not OPENCV_SAMPLES.is_dir(), reason="needs Debian's opencv-doc")
def test_the_command_on_opencvs_real_pairs(tmp_path, capsys):
    sides = [word for side in ("left", "right") for word in (f"--{side}", f"{OPENCV_SAMPLES}/{side}[01]*.jpg")]
    arguments = ["calibrate", *sides, "--board", "9x6", "--square", "0.025", "--out", str(tmp_path)]
    assert main(arguments) == 0
    said = capsys.readouterr().out
    assert "13 used" in said and "Range to verify" in said
    assert float(said.split("Error:")[1].split()[0]) < 0.25
    assert read_calibration([tmp_path]).baseline_m == pytest.approx(0.083, abs=0.001)
    assert main(arguments) == 1
    assert "already holds files" in capsys.readouterr().err

    # The first thing that many try. The squares match each other, which must not send them back to calibrate.
    rectifier = Rectifier(read_calibration([tmp_path]))
    for path in OPENCV_SAMPLES.glob("left[01]*.jpg"):
        left, right = (cv2.imread(str(path).replace("/left", f"/{side}")) for side in ("left", "right"))
        assert "recalibrate" not in check_alignment(rectifier.rig, rectifier.left(left), rectifier.right(right)).fault
