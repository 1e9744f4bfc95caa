"""What a model file adds so that it can run in 8-bit integers, and how its numbers are rounded for that."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array

INT8_KEY = "crowd_nodes.int8"
# Without VNNI, x86 adds two products of a byte and a weight in 16 bits, which larger weights would overflow.
# Every CPU gets the same weights, so what was validated on one holds on the others.
LARGEST_WEIGHT = 63


@dataclass(frozen=True, eq=False)
class Int8Layer:
    """What a convolution's input was on training images: its range, and the mean of each channel."""

    low: float
    high: float
    means: Array

    @property
    def grid(self) -> tuple[float, float]:
        """The ends of 256 even steps over the range, one of which is zero, as padding needs."""
        low, high = min(self.low, 0.0), max(self.high, 1e-6)
        step = (high - low) / 255
        zero = round(-low / step)
        # A symmetric grid would be run in signed bytes, for which CPUs without VNNI halve the weights.
        zero -= zero == 128
        return -zero * step, (255 - zero) * step


def round_kernel(kernel: Array, largest: int = LARGEST_WEIGHT) -> tuple[Array, Array]:
    """Whole numbers, and for each output channel the scale that brings them back."""
    scale = (np.abs(kernel).max(axis=(1, 2, 3), keepdims=True).clip(1e-12) / largest).astype(np.float32)
    return np.round(kernel / scale).astype(np.int8), scale


def layers_to_json(layers: Mapping[str, Int8Layer]) -> str:
    """Keys are the kernels' names. A convolution that is not among them stays in floats."""
    rows = {
        name: {"low": layer.low, "high": layer.high, "means": [float(f"{mean:.3g}") for mean in layer.means]}
        for name, layer in layers.items()
    }
    return json.dumps(rows, separators=(",", ":"))


def layers_from_json(text: str, name: str) -> dict[str, Int8Layer]:
    try:
        layers = {
            kernel: Int8Layer(float(row["low"]), float(row["high"]), np.array(row["means"], np.float32))
            for kernel, row in json.loads(text).items()
        }
        for kernel, layer in layers.items():
            if not (layer.low <= layer.high and np.isfinite([layer.low, layer.high, layer.means.sum()]).all()):
                raise ValueError(f"the range of {kernel}")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{name}: its INT8 calibration is damaged: {error}") from error
    return layers
