import subprocess
import sys

import pytest

from crowd_nodes.cli.main import COMMANDS, main


def test_help_lists_every_command_without_loading_torch():
    script = "import sys; from crowd_nodes.cli.main import main; main([]); sys.exit('torch' in sys.modules)"
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert all(f"\n  {name} " in shown for name in COMMANDS)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["cuont"], "cuont"),
        (["count"], "Missing argument"),
        (["eval", "points", "nowhere"], "nowhere: no such file"),
        (["eval", "points", ".", "--threshold", "7"], "threshold must be from 0 to 1"),
        (["eval", "points", ".", "--threshold", "high"], "--threshold"),
        (["eval", "boxes", ".", "--colour"], "--colour"),
        (["train", "points", "--out", "x", "--crop-px", "100"], "crop_px must be a multiple of 32"),
    ],
)
def test_a_mistake_gets_one_line(arguments, cause, capsys):
    assert main(arguments) != 0
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line
