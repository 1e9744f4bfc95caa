"""The options that name labelled stereo pairs."""

from pathlib import Path
from typing import Annotated

import typer

Labels = Annotated[
    Path,
    typer.Argument(
        help="A table of name,x1,y1,x2,y2,label (real or pseudo) in the rectified left images, "
        "or a folder with labels.csv."
    ),
]
Left = Annotated[str, typer.Option(help="The left images: a folder or 'pattern*.png'. By default left/ by the table.")]
Right = Annotated[str, typer.Option(help="The right images. By default right/ by the table.")]
Calib = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE...", help="The calibration. By default left.yaml and right.yaml by the table."),
]
