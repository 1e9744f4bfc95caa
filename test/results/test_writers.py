import csv
import math
import shutil
import subprocess
import sys

import numpy as np
import pytest

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Frame
from crowd_nodes.common.output import prepare_output, prepare_output_file, write_whole
from crowd_nodes.media.sources import open_source
from crowd_nodes.results.draw.annotated import AnnotatedWriter
from crowd_nodes.results.tables import TableWriter
from support.dots import dot_scene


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


def test_a_full_disk_leaves_no_torn_file_and_keeps_the_old_one(tmp_path):
    write_whole(tmp_path / "left.yaml", "old")
    script = """
import pathlib, resource
from crowd_nodes.common.output import write_whole
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
for name in ("left.yaml", "new.jpg"):
    try:
        write_whole(pathlib.Path(name), bytes(101))
    except OSError as error:
        print(error.filename)
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split() == [b"left.yaml", b"new.jpg"]
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"left.yaml": "old"}


def test_results_are_not_overwritten_unasked(tmp_path):
    (prepare_output(tmp_path / "new/out", overwrite=False) / "counts.csv").touch()
    with pytest.raises(InputError, match="--overwrite"):
        prepare_output(tmp_path / "new/out", overwrite=False)
    assert prepare_output(tmp_path / "new/out", overwrite=True).is_dir()


def test_nor_is_a_single_file(tmp_path):
    (path := prepare_output_file(tmp_path / "new/model.onnx")).touch()
    for overwrite, remedy in ((None, "name another$"), (False, "--overwrite")):
        with pytest.raises(InputError, match=remedy):
            prepare_output_file(path, overwrite)
    assert prepare_output_file(path, overwrite=True) == path
    with pytest.raises(InputError, match="takes a file"):
        prepare_output_file(path.parent, overwrite=True)


def test_stills_of_one_stem_stay_apart(tmp_path):
    with AnnotatedWriter(tmp_path, is_sequence=False) as writer:
        for index, name in enumerate(("a.png", "a.jpg")):
            writer.write(Frame(dot_scene(), index=index, name=name))
    assert len(list(writer.path.iterdir())) == 2


def test_a_video_takes_odd_and_changing_sizes_and_opens_before_it_is_closed(tmp_path):
    with AnnotatedWriter(tmp_path, is_sequence=True, fps=10) as writer:
        for index in range(100):
            writer.write(Frame(dot_scene(161 + index // 50, 121, seed=index), index * 10**8))
        as_after_a_kill = shutil.copy(writer.path, tmp_path / "killed.mp4")
    assert [frame.stamp_s for frame in open_source(writer.path)] == pytest.approx(np.arange(100) / 10)
    assert len(list(open_source(as_after_a_kill))) >= 30
