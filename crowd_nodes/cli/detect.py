"""`crowd-nodes detect`: one camera's footage in, a box on every person out."""

import itertools
import math
from pathlib import Path
from typing import Annotated

import typer

from crowd_nodes.cli.options import with_settings
from crowd_nodes.detection.detector import DetectorSettings


@with_settings
def command(
    source: Annotated[str, typer.Argument(metavar="INPUT", help="An image, folder, video, bag, device or stream.")],
    out: Annotated[Path, typer.Option(help="The folder for people.csv, counts.csv and the pictures.")],
    settings: DetectorSettings,
    fps: Annotated[float | None, typer.Option(help="Makes a folder a sequence at this rate.")] = None,
    annotate: Annotated[bool, typer.Option(help="Write the annotated video or pictures.")] = True,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the results that --out holds.")] = False,
) -> None:
    """Find the people that one camera on the ground sees. Pictures of people are found too."""
    from crowd_nodes.common.progress import with_progress
    from crowd_nodes.detection.stream import StreamDetector
    from crowd_nodes.media.sources import open_source
    from crowd_nodes.results.folders import VERIFY, output_folder
    from crowd_nodes.results.verify.detections import DetectOutput

    with open_source(source, math.nan if fps is None else fps) as frames:
        folder, detector = output_folder(out, overwrite, VERIFY, [source, settings]), StreamDetector(settings)
        results = ((frame, detector.detect(frame)) for frame in frames)
        # An input that cannot be read shows at the first frame: no file is touched before then.
        first = list(itertools.islice(results, 1))
        with DetectOutput(folder.clear(), frames, annotate) as output:
            for frame, found in with_progress(itertools.chain(first, results), "detecting", frames.length):
                output.write(frame, found)
    print(f"{output.frames} frames: {output.boxes} boxes. See {out / 'people.csv'}")
    for fault, index, count in output.faults.rows():
        typer.echo(f"{count} of {output.frames} frames are blind, first frame {index}: {fault}", err=True)
