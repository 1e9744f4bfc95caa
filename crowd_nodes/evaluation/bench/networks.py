"""Each network alone, on each engine that the CPU has."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.evaluation.bench.timing import Figures, median_ms
from crowd_nodes.inference.catalog import model_path
from crowd_nodes.inference.engine import EngineSettings, Session, usable_cores
from crowd_nodes.inference.info import METADATA_KEY
from crowd_nodes.inference.int8 import INT8_KEY
from crowd_nodes.inference.onnx_runtime import read_signature

FULL_HD_INPUT, DETECTOR_INPUT = (1, 1088, 1920, 3), (1, 640, 640, 3)
PRECISIONS = ("fp32", "int8")
GIGA = 1e9


def is_ours(model: str) -> bool:
    """Other detectors take other inputs, and are timed only within their pipeline."""
    try:
        return METADATA_KEY in read_signature(model_path(model)).metadata
    except InputError:
        return False


def time_peaks(threads: int) -> Figures:
    from crowd_nodes.evaluation.bench.arithmetic import peak_rate

    threads = threads or usable_cores()
    return {f"{name}, G multiply-adds a second": peak_rate(name, threads) / GIGA for name in PRECISIONS}


def time_network(model: str, shape: tuple[int, ...], settings: EngineSettings, passes: int, peaks: Figures) -> Figures:
    """`peaks` are those of `time_peaks`, and empty where OpenVINO is absent."""
    path, batch = model_path(model), np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    chosen = Session(path, settings)
    used = chosen.engine.name, chosen.engine.precision
    ways = [("cpu", "fp32")]
    if peaks:
        ways += [("openvino", name) for name in PRECISIONS if name == "fp32" or INT8_KEY in chosen.metadata]
    figures = {}
    for engine, precision in dict.fromkeys([*ways, used]):
        session = Session(path, dataclasses.replace(settings, engine=engine, precision=precision))
        figures[f"{engine} {precision}, ms"] = time_passes(session.run, batch, passes)
    figures["as set, ms"] = figures["{} {}, ms".format(*used)]
    return figures | shares_of_peak(path, shape, figures, peaks) if peaks else figures


def time_passes(run: Callable[[Array], object], batch: Array, passes: int) -> float:
    return median_ms(run, [batch] * (passes + 1))


def shares_of_peak(path: Path, shape: tuple[int, ...], times: Figures, peaks: Mapping[str, float]) -> Figures:
    from crowd_nodes.evaluation.bench.arithmetic import multiply_adds

    work = multiply_adds(path, shape) / GIGA
    figures = {"G multiply-adds": work}
    for name in PRECISIONS:
        if ms := times.get(f"openvino {name}, ms"):
            peak = peaks[f"{name}, G multiply-adds a second"]
            figures[f"openvino {name}, % of peak"] = 100 * work / (ms / 1000) / peak
    return figures
