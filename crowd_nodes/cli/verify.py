"""`crowd-nodes verify`: stereo footage in, real people and pictures of people out."""

import math
from pathlib import Path
from typing import Annotated

import typer

from crowd_nodes.cli.options import with_settings
from crowd_nodes.common.errors import InputError
from crowd_nodes.stereo.pipeline import StereoSettings

Left = Annotated[
    str,
    typer.Option(
        help="The left camera: an image, folder, 'pattern*.png', video, stream, device, or BAG#/topic. "
        "Without --right: a side-by-side source, or a bag of both cameras."
    ),
]
Right = Annotated[str, typer.Option(help="The right camera, of the same kind.")]
Calib = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE...",
        help="ROS, Kalibr, OpenCV or KITTI calibration: one file, two (left first), or their folder. "
        "A bag's own camera_info serves without.",
    ),
]
# An option takes one word, so the second file of `--calib LEFT RIGHT` arrives as an argument.
MoreCalib = Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="SECOND_CALIB")]


@with_settings
def command(
    left: Left,
    out: Annotated[Path, typer.Option(help="The folder for people.csv, pictures, clouds and report.html.")],
    settings: StereoSettings,
    right: Right = "",
    depth: Annotated[
        str,
        typer.Option(
            help="In place of --right: depth that is aligned to --left, in 16-bit millimetres or 32-bit metres. "
            "An image, folder, pattern, bag or BAG#/topic."
        ),
    ] = "",
    calib: Calib = None,
    more_calib: MoreCalib = None,
    fps: Annotated[float | None, typer.Option(help="Makes folders a sequence at this rate, with tracks.")] = None,
    annotate: Annotated[bool, typer.Option(help="Write the annotated video or pictures.")] = True,
    clouds: Annotated[bool, typer.Option(help="Write a PLY cloud of each frame's people.")] = True,
    view: Annotated[bool, typer.Option("--view", help="Show the clouds afterwards (needs the open3d extra).")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the results that --out holds.")] = False,
) -> None:
    """Find the people in stereo or depth footage, and tell the real ones from posters and cut-outs."""
    from crowd_nodes.results.folders import VERIFY, output_folder
    from crowd_nodes.results.verify.output import cloud_files, verify_source
    from crowd_nodes.results.verify.ply import require_viewer, view_clouds
    from crowd_nodes.stereo.depth.sources import open_cameras
    from crowd_nodes.stereo.pipeline import StereoPipeline, rectifiers_for

    if view:
        require_viewer()
    with open_cameras(left, right, depth, settings, math.nan if fps is None else fps) as source:
        rectifiers = rectifiers_for(source, calibration_files(calib, more_calib), settings)
        pipeline = StereoPipeline(settings, rectifiers)
        folder = output_folder(out, overwrite, VERIFY, [left, right, depth, calib, more_calib, settings])
        summary = verify_source(source, pipeline, folder, annotate=annotate, clouds=clouds or view)
    verdicts = ", ".join(f"{count} {name}" for name, count in summary.verdicts.items())
    print(f"{summary.pairs} pairs: {verdicts}. See {out / 'report.html'}")
    for fault, frame, count in summary.faults.rows():
        typer.echo(f"{count} of {summary.pairs} pairs could not be verified, first frame {frame}: {fault}", err=True)
    if view and (paths := cloud_files(out)):
        view_clouds(paths)


def calibration_files(first: list[Path] | None, more: list[Path] | None) -> list[Path]:
    if more and not first:
        raise InputError(f"{more[0]}: this belongs to no option; put a pattern such as 'left*.png' in quotes")
    return [*(first or ()), *(more or ())]
