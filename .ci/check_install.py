"""Run in an empty folder, by an installed package's Python: check_install.py PREFIX."""

import importlib.util
import itertools
import runpy
import subprocess
import sys
from pathlib import Path

import crowd_nodes
from crowd_nodes.inference.catalog import shipped_models
from crowd_nodes.media.images import write_image
from crowd_nodes.media.sources import open_source
from crowd_nodes.samples import PLAZA_CLIP

prefix = Path(sys.argv[1]).resolve()
assert Path(crowd_nodes.__file__).resolve().is_relative_to(prefix), crowd_nodes.__file__
assert importlib.util.find_spec("torch") is None

checkout = Path(__file__).resolve().parents[1]
package = Path(crowd_nodes.__file__).parent
tracked = subprocess.check_output(
    ["git", "ls-files", "crowd_nodes", "config", "models", "msg"], cwd=checkout, text=True
)
missing = [name for name in tracked.splitlines() if not (package / name.removeprefix("crowd_nodes/")).is_file()]
assert not missing, f"not installed: {missing}"
assert "lite" in shipped_models()

Path("frames").mkdir()
for frame in itertools.islice(open_source(PLAZA_CLIP), 3):
    write_image(Path(f"frames/{frame.index}.png"), frame.image)
(command,) = prefix.glob("**/bin/crowd-nodes")
subprocess.run([command, "count", "frames", "--out", "counted"], check=True)
assert len(Path("counted/counts.csv").read_text().splitlines()) == 4
assert Path("counted/report.html").is_file()
run_page = runpy.run_path(str(checkout / "test/support/manual.py"))["run_page"]
run_page(checkout / "docs/api.md", lambda arguments: subprocess.run([command, *arguments], check=False).returncode)
said = subprocess.check_output([command, "run", "uav", "--source", "frames", "--record", "bag"], text=True)
assert "uav: 3 frames" in said, said
assert open_source("bag").length == 3
