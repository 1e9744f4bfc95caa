"""What a model file says about itself."""

from __future__ import annotations

import dataclasses
import json
import math
from dataclasses import dataclass, field
from typing import Any

from crowd_nodes.common.errors import InputError

METADATA_KEY = "crowd_nodes"
FORMAT_VERSION = 4
INPUT_CONVENTION = "uint8, 1 x height x width x 3, BGR, sides multiples of 32"
SIDE_MULTIPLE_PX = 32
PAD_GREY = 114
# What a calibrated points model's `decoding` holds. docs/models.md defines each.
_SINCE_FORMAT_4 = ("clear", "near")  # they weigh nothing in a file of format 3
FEATURES = ("bias", "score", "rival", "size", "crowd", "sure", "faint", "tiny", "busy", *_SINCE_FORMAT_4)
ODDS_KEYS, PEOPLE_KEYS = (tuple(f"{kind}_{name}" for name in FEATURES) for kind in ("odds", "people"))
_PACKED_KEY = "error_packed"  # optional: without it, a packed crowd's interval is as narrow as any other
ERROR_KEYS = ("error_shared", "error_shared_doubt", "error_lone", "error_lone_doubt", _PACKED_KEY)
CALIBRATION_KEYS = (*ODDS_KEYS, *PEOPLE_KEYS, "dense_people", "density_gain", *ERROR_KEYS)
BEST_PERSON_KEY = "best_person_px"  # optional: without it, the pose plays no part in the scale
SMALL_PERSON_KEY = "small_person_px"  # optional: without it, only the pose can have an image enlarged
MOST_PEOPLE_KEY = "most_people"  # optional: without it, a point can stand for any number of people
_LEAST_DECODING = {"points": {"spacing_px": 1, "merge_radius_px": 0}, "boxes": {"long_side_px": 1, "short_side_px": 1}}


@dataclass(frozen=True)
class ModelInfo:
    """All that is needed to run a model, to credit it, and to rebuild its network for fine-tuning.

    `task` is `points` or `boxes`. `decoding` holds the task's constants; docs/models.md lists them.
    """

    task: str
    threshold: float
    decoding: dict[str, float]
    design: dict[str, Any]
    training_data: list[str] = field(default_factory=list)
    licence: str = ""
    input: str = INPUT_CONVENTION
    format_version: int = FORMAT_VERSION

    @property
    def is_calibrated(self) -> bool:
        """Whether a points model turns its scores into probabilities."""
        return "odds_bias" in self.decoding

    def to_json(self) -> str:
        return json.dumps(dataclasses.asdict(self))

    @classmethod
    def from_json(cls, text: str, name: str) -> ModelInfo:
        try:
            values = json.loads(text)
            if values["format_version"] > FORMAT_VERSION:
                raise InputError(f"{name}: model format {values['format_version']} needs a newer crowd_nodes")
            info = cls(**values)
            if info.is_calibrated:
                later = [key for key in CALIBRATION_KEYS if key.endswith(_SINCE_FORMAT_4) and info.format_version < 4]
                info = dataclasses.replace(info, decoding=dict.fromkeys([*later, _PACKED_KEY], 0.0) | info.decoding)
            if not 0 <= info.threshold <= 1:
                raise ValueError(f"its threshold is {info.threshold}")
            if not all(info.decoding[key] >= least for key, least in _LEAST_DECODING[info.task].items()):
                raise ValueError(f"its decoding is {info.decoding}")
            if info.is_calibrated and not all(math.isfinite(info.decoding[key]) for key in CALIBRATION_KEYS):
                raise ValueError(f"its calibration is {info.decoding}")
            if not info.decoding.get(MOST_PEOPLE_KEY, 1) >= 1:
                raise ValueError(f"its {MOST_PEOPLE_KEY} is {info.decoding[MOST_PEOPLE_KEY]}")
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{name}: its metadata is damaged: {error}") from error
        return info

    def require(self, task: str, name: str) -> None:
        if self.task != task:
            raise InputError(f"{name}: this model gives {self.task}, and one that gives {task} is needed")
