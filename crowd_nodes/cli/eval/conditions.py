"""`crowd-nodes eval conditions`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from crowd_nodes.cli.options import with_settings
from crowd_nodes.crowd.points.localizer import Localizer, LocalizerSettings
from crowd_nodes.learning.data.held_out import held_out_images
from crowd_nodes.learning.recipe import load_sets, read_recipe
from crowd_nodes.learning.validation.rows import score_model
from crowd_nodes.results.scores.figures import table_lines


@with_settings
def command(
    settings: LocalizerSettings,
    recipe: Annotated[str, typer.Option(help="A shipped recipe's name, or a YAML file.")] = "lite",
    data_root: Annotated[Path, typer.Option(help="The folder that holds the recipe's data sets.")] = Path(),
) -> None:
    """Score PDNet on a recipe's validation images, with one row for each condition, as `train` does."""
    localizer, read = Localizer(settings), read_recipe(recipe)
    images = held_out_images(load_sets(read.sets, data_root), read.conditions)
    typer.echo("\n".join(table_lines(score_model(localizer, images))))
