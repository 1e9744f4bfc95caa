"""YOLO11n, which people would otherwise run. Ultralytics is AGPL, so it stays in an environment of its own."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path

import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.evaluation.bench.networks import DETECTOR_INPUT, FULL_HD_INPUT, shares_of_peak, time_passes
from crowd_nodes.evaluation.bench.timing import Figures
from crowd_nodes.inference.engine import usable_cores
from crowd_nodes.inference.int8 import Int8Layer
from crowd_nodes.inference.onnx_runtime import OnnxRuntime

_SCRIPT = Path(__file__).parents[2] / "learning" / "yolo11n.py"
_PASSES = 10


def peer_python(environment: Path) -> Path:
    python = environment.absolute() / "bin" / "python"
    if not python.is_file():
        raise InputError(f"{environment}: not a virtual environment; --yolo takes one that has ultralytics and onnx")
    return python


def time_yolo(python: Path, folder: Path, threads: int, peaks: Figures) -> Figures:
    """In eager torch at 640x640, and at 1080p on our engines. Its own pre- and post-processing are left out."""
    threads, path = threads or usable_cores(), folder / "yolo11n.onnx"
    height, width = FULL_HD_INPUT[1:3]
    arguments = [path, height, width, DETECTOR_INPUT[1], threads]
    offline = {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0", "YOLO_CONFIG_DIR": str(folder)}
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("_ROS_WHEELS")}
    command = [str(part) for part in (python, "-I", _SCRIPT, *arguments)]
    done = subprocess.run(command, cwd=folder, env=inherited | offline, capture_output=True, text=True, check=False)
    if done.returncode:
        raise InputError(f"{python}: cannot build YOLO11n: {done.stderr.strip().rpartition(chr(10))[2]}")
    report = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    batch = np.random.default_rng(0).random((1, 3, height, width), np.float32)
    figures = {"cpu fp32, ms": time_passes(OnnxRuntime(path, "cpu", threads).run, batch, _PASSES)}
    if peaks:
        from crowd_nodes.inference.open_vino import OpenVino

        layers = {
            name: Int8Layer(low, high, np.zeros(inputs)) for name, (low, high, inputs) in report["layers"].items()
        }
        for engine in (OpenVino(path, threads, {}), OpenVino(path, threads, layers)):
            figures[f"openvino {engine.precision}, ms"] = time_passes(engine.run, batch, _PASSES)
        figures |= shares_of_peak(path, batch.shape, figures, peaks)
    return figures | {"eager torch at 640x640, ms": report["eager_ms"]}
