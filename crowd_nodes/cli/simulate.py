"""`crowd-nodes simulate`: labelled stereo scenes for any rig."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.cli.options import with_settings
from crowd_nodes.cli.verify import MoreCalib, calibration_files
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.settings import Settings, setting
from crowd_nodes.datasets.simulator.scenes import SceneSettings


@dataclass(frozen=True)
class RigSettings(Settings):
    width: int = setting(1280, "Image width, in pixels.", 64, 8192)
    height: int = setting(720, "Image height, in pixels.", 64, 8192)
    focal: float = setting(700.0, "Focal length, in pixels.", 50, 20_000)
    baseline: float = setting(0.3, "Distance between the cameras, in metres.", 0.01, 2)

    @property
    def rig(self) -> RectifiedRig:
        centre = (self.width - 1) / 2, (self.height - 1) / 2
        return RectifiedRig(self.width, self.height, self.focal, *centre, self.baseline)


@with_settings
def command(
    out: Annotated[Path, typer.Option(help="The folder for left/, right/, the calibration and labels.csv.")],
    cameras: RigSettings,
    scenes: SceneSettings,
    calib: Annotated[
        list[Path] | None, typer.Option(metavar="FILE...", help="Take the rig from this calibration, rectified.")
    ] = None,
    more_calib: MoreCalib = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the scenes that --out holds.")] = False,
) -> None:
    """Render people, posters and cut-outs as a stereo rig would see them, with labels."""
    from crowd_nodes.calibration.files import read_calibration
    from crowd_nodes.common.progress import with_progress
    from crowd_nodes.datasets.simulator.folder import write_pairs
    from crowd_nodes.datasets.simulator.scenes import count_pairs, render_scenes
    from crowd_nodes.results.folders import SCENES, output_folder
    from crowd_nodes.stereo.pairs.rectification import rectified_rig
    from crowd_nodes.stereo.verifier import usable_range_m

    files = calibration_files(calib, more_calib)
    if files and cameras != RigSettings():
        raise InputError(f"{files[0]}: give the rig by --calib or by its size, focal length and baseline, not both")
    rig = rectified_rig(read_calibration(files)) if files else cameras.rig
    pairs = with_progress(render_scenes(rig, scenes), "rendering", count_pairs(rig, scenes))
    count = write_pairs(output_folder(out, overwrite, SCENES, [files, scenes]).clear(), rig, pairs)
    near_m, far_m = usable_range_m(rig)
    reach = f"from {near_m:.1f} to {far_m:.1f} m" if near_m < far_m else "at no distance with a whole person in view"
    typer.echo(f"{scenes.targets} targets in {count} pairs. This rig can verify {reach}.")
    typer.echo(f"To score it: crowd-nodes eval stereo {out}")
