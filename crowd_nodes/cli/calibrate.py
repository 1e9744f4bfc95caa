"""`crowd-nodes calibrate`: chessboard pairs in, ROS calibration files out."""

from pathlib import Path
from typing import Annotated

import typer

_LISTED_DROPS = 20


def command(
    left: Annotated[str, typer.Option(help="The left camera's pictures of the board: a folder, video or bag.")],
    board: Annotated[str, typer.Option(help="Inner corners across and down, such as 9x6.")],
    square: Annotated[float, typer.Option(metavar="METRES", help="The side of one square, such as 0.025.")],
    out: Annotated[Path, typer.Option(help="The folder for left.yaml and right.yaml.")],
    right: Annotated[str, typer.Option(help="The right camera's. Without it, --left is side by side.")] = "",
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the calibration that --out holds.")] = False,
) -> None:
    """Calibrate a stereo rig from chessboard pairs, and say over which range it can verify people."""
    from crowd_nodes.calibration.ros_yaml import write_ros_yaml
    from crowd_nodes.common.errors import InputError
    from crowd_nodes.common.progress import with_progress
    from crowd_nodes.results.folders import CALIBRATION, output_folder
    from crowd_nodes.results.verify.output import range_text
    from crowd_nodes.stereo.calibrate.chessboard import Board
    from crowd_nodes.stereo.calibrate.zhang import calibrate
    from crowd_nodes.stereo.pairs.rectification import Rectifier
    from crowd_nodes.stereo.pairs.sources import PairingSettings, open_pairs

    chessboard = Board.parse(board, square)
    with open_pairs(left, right, PairingSettings()) as source:
        if source.is_live:
            raise InputError(f"{source.name}: a live camera never ends: record the board first, then calibrate")
        folder = output_folder(out, overwrite, CALIBRATION, [left, right])
        result = calibrate(with_progress(source, "finding the board", source.length), chessboard, source.name)
    rig = Rectifier(result.calibration).rig
    folder.clear()
    write_ros_yaml(result.calibration.left, "left", out / "left.yaml")
    write_ros_yaml(result.calibration.right, "right", out / "right.yaml")
    for name, cause in result.dropped[-_LISTED_DROPS:]:
        print(f"Dropped {name}: {cause}")
    print(f"Views:            {result.views} used, {len(result.dropped)} dropped")
    print(f"Error:            {result.rms_px:.2f} px RMS; rectified rows differ by {result.row_error_px:.2f} px")
    print(f"Rig:              baseline {rig.baseline_m * 1000:.1f} mm, focal length {rig.focal_px:.1f} px")
    print(f"Range to verify:  {range_text(rig)}")
    print(f"Wrote {out / 'left.yaml'} and {out / 'right.yaml'}")
