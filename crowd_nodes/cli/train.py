"""crowd-nodes train."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from crowd_nodes.cli import train_svm
from crowd_nodes.cli.options import with_settings
from crowd_nodes.common.errors import InputError, require_extra
from crowd_nodes.common.settings import Settings
from crowd_nodes.learning.settings import BoxTraining, MachineSettings, PointTraining

command = typer.Typer(help="Train or fine-tune a model. The same command resumes a run that was stopped.")
command.command("svm")(train_svm.command)

TRAIN_MODULES = ("torch", "torchvision", "timm", "accelerate", "safetensors", "onnx")
Data = Annotated[list[Path] | None, typer.Argument(help="Labelled folders or label files; they replace a recipe's.")]
Out = Annotated[Path, typer.Option(help="The run's folder: checkpoints, log.jsonl and model.onnx.")]
Val = Annotated[list[Path] | None, typer.Option(help="A validation set. Default: the last 15% of each set.")]
Init = Annotated[str, typer.Option(help="Fine-tune this shipped model, ONNX file, checkpoint or run.")]
RecipeName = Annotated[str, typer.Option(help="Settings and data sets: lite, paper, ca-yolov5s, or a YAML file.")]
DataRoot = Annotated[Path, typer.Option(help="The folder that holds a recipe's data sets.")]


@command.command("points")
@with_settings
def points(
    context: typer.Context,
    settings: PointTraining,
    machine: MachineSettings,
    out: Out,
    data: Data = None,
    val: Val = None,
    init: Init = "",
    recipe: RecipeName = "",
    data_root: DataRoot = Path(),
) -> None:
    """Train PDNet, which puts a point on every head."""
    _train(machine, "points", out, data or (), val or (), recipe, data_root, init, _typed(context, settings))


@command.command("boxes")
@with_settings
def boxes(
    context: typer.Context,
    settings: BoxTraining,
    machine: MachineSettings,
    out: Out,
    data: Data = None,
    val: Val = None,
    init: Init = "",
    recipe: RecipeName = "",
    data_root: DataRoot = Path(),
) -> None:
    """Train CA-YOLOv5s, which puts a box round every person."""
    _train(machine, "boxes", out, data or (), val or (), recipe, data_root, init, _typed(context, settings))


@command.command("teach")
def teach(
    data: Annotated[Path, typer.Argument(help="Images labelled with head points.")],
    out: Annotated[Path, typer.Option(help="The COCO JSON file to write.")],
    teacher: Annotated[str, typer.Option(help="Any detector that `verify --model` takes.")] = "facebook/detr-resnet-50",
    threshold: Annotated[float, typer.Option(help="The teacher's least score.")] = 0.7,
) -> None:
    """Have a large detector turn head points into boxes that `train boxes` can learn."""
    from crowd_nodes.detection.detector import DetectorSettings, load_detector
    from crowd_nodes.evaluation.labels import read_labels
    from crowd_nodes.learning.teach import teach as write_boxes

    if out.exists():
        raise InputError(f"{out}: the file exists; name another")
    out.parent.mkdir(parents=True, exist_ok=True)
    samples = read_labels(data)
    boxes = write_boxes(load_detector(DetectorSettings(model=teacher, threshold=threshold)), teacher, samples, out)
    print(f"wrote {boxes} model-labelled boxes to {out}")


def _typed(context: typer.Context, settings: Settings) -> dict[str, Any]:
    sources = {name: context.get_parameter_source(name) for name in settings.rules()}
    return {name: getattr(settings, name) for name, source in sources.items() if source and source.name != "DEFAULT"}


def _train(machine: MachineSettings, *request: Any) -> None:
    require_extra("train", *TRAIN_MODULES)
    from crowd_nodes.learning.run import Request, train

    train(Request(*request), machine, lambda line: print(line, flush=True))
