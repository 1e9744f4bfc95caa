import json
import subprocess
import sys

import onnx
import pytest

from crowd_nodes.common.errors import InputError
from crowd_nodes.crowd.points.localizer import Localizer, LocalizerSettings
from crowd_nodes.inference.info import METADATA_KEY
from crowd_nodes.inference.onnx_runtime import is_installed
from support.dots import write_dot_model


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no such file"), (b"", "not a usable ONNX"), (b"PK\x03\x04 a pickle", "not a usable")]
)
def test_a_file_that_is_no_model(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "m.onnx").write_bytes(content)
    with pytest.raises(InputError, match=f"m.onnx: {cause}"):
        Localizer(LocalizerSettings(model=str(tmp_path / "m.onnx")))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (None, "not a crowd_nodes model"),
        ({"format_version": 99, "novelty": 1}, "needs a newer crowd_nodes"),
        ({"threshold": 7}, "metadata is damaged"),
        ({"decoding": {}}, "metadata is damaged"),
        ({"task": "boxes", "decoding": {"long_side_px": 640, "short_side_px": 320}}, "this model gives boxes"),
    ],
)
def test_a_model_of_another_kind(tmp_path, change, cause):
    path = write_dot_model(tmp_path / "m.onnx")
    model = onnx.load(path)
    info = json.loads(model.metadata_props[0].value)
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(info | change)} if change else {})
    onnx.save(model, path)
    with pytest.raises(InputError, match=cause):
        Localizer(LocalizerSettings(model=path))


@pytest.mark.skipif(is_installed("cuda"), reason="CUDA is installed")
def test_a_missing_engine_is_refused_and_not_replaced(tmp_path):
    with pytest.raises(InputError, match="onnxruntime-gpu"):
        Localizer(LocalizerSettings(model=write_dot_model(tmp_path / "m.onnx"), engine="cuda"))


def test_a_signal_is_handled_after_models_were_freed_in_the_order_of_their_making(tmp_path):
    """As happens when a node is given another model, and later Ctrl-C."""
    script = f"""
import gc, signal, numpy
from crowd_nodes.inference.engine import EngineSettings, Session
from pathlib import Path
sessions = [Session(Path({write_dot_model(tmp_path / "dots.onnx")!r}), EngineSettings(engine="openvino")) for _ in "ab"]
for session in sessions:
    session.run(numpy.zeros((1, 32, 32, 3), numpy.uint8))
del session, sessions[0]
del sessions
gc.collect()
signal.signal(signal.SIGINT, lambda *_: print("handled"))
signal.raise_signal(signal.SIGINT)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "handled\n")
