import os
import subprocess
import sys

import pytest

from crowd_nodes.samples import PLAZA_CLIP
from support.graph import running, wait_for
from support.servers import fetch


@pytest.mark.parametrize(
    ("words", "holds"),
    [
        (["demo", "--console"], lambda state: state["count"] is not None and len(state["zones"]) == 3),
        (["console", "--vehicles", "a, /b"], lambda state: [each["name"] for each in state["vehicles"]] == ["a", "b"]),
    ],
    ids=["demo", "console"],
)
def test_the_command_serves_on_loopback_until_it_is_stopped(words, holds, tmp_path):
    command = [sys.executable, "-m", "crowd_nodes.cli", *words, "--console-port", "0"]
    with running(command, stdout=subprocess.PIPE, text=True, env=os.environ | {"ROS_HOME": str(tmp_path)}) as process:
        link = process.stdout.readline().split()[-1]
        assert link.startswith("http://127.0.0.1:")
        wait_for(lambda: holds(fetch(link, "/api/state").json), period_s=0.2)
        file = fetch(link, "/api/page").json["plan"]["file"]
        assert not file.startswith(str(PLAZA_CLIP.parent)), "an edit would change the installed sample"
    assert process.returncode == 0
