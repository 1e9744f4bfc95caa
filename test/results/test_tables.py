import csv
import math
import subprocess
import sys

import numpy as np

from crowd_nodes.results.tables import TableWriter


def test_text_stays_text_and_unknown_stays_empty(tmp_path):
    with TableWriter(tmp_path / "table.csv", ["name", "x"]) as table:
        table.write([("=1+1.jpg", -2.5), ("-3.25", math.nan), ("-1+2", np.float32("nan")), ('a,"b"', None)])
    rows = list(csv.reader((tmp_path / "table.csv").read_text().splitlines()))
    assert rows == [["name", "x"], ["'=1+1.jpg", "-2.5"], ["-3.25", ""], ["'-1+2", ""], ['a,"b"', ""]]


def test_a_full_disk_leaves_whole_rows_and_names_the_file(tmp_path):
    script = """
import pathlib, resource
from crowd_nodes.results.tables import TableWriter
table = TableWriter(pathlib.Path("table.csv"), ["count"])
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
while True:
    table.write([[123456]])
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "File too large: 'table.csv'" in run.stderr
    assert set((tmp_path / "table.csv").read_text().split()) == {"count", "123456"}
