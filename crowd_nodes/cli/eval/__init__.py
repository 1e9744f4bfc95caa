"""`crowd-nodes eval`."""

import typer

from crowd_nodes.cli.eval import bag, conditions, images, stereo, to_bag, tracks

command = typer.Typer(help="Score a model, the tracker, the stereo verdicts or a whole graph against labels.")
command.command("points")(images.points)
command.command("conditions")(conditions.command)
command.command("boxes")(images.boxes)
command.command("tracks")(tracks.command)
command.command("stereo")(stereo.command)
command.command("bag")(bag.command)
command.command("to-bag")(to_bag.command)
