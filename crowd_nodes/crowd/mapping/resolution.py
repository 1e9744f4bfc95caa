"""Whether people are large enough in the image for the model to show a dangerous density."""

from __future__ import annotations

from crowd_nodes.inference.info import ModelInfo

RESOLVED_KEY = "resolved_spacing_px"
# For a model whose file does not say.
DEFAULT_RESOLVED_PX = 6.0


def resolved_spacing_px(info: ModelInfo) -> float:
    """How far apart in the image this model needs people to be, to show the danger density."""
    return float(info.decoding.get(RESOLVED_KEY, DEFAULT_RESOLVED_PX))
