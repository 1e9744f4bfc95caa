import subprocess
import sys

import pytest

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.output import prepare_output, prepare_output_file, write_whole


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
