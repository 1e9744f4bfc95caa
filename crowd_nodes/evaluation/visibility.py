"""How often the visibility map cries wolf on clean pictures, and how much simulated blindness it finds.

Run it as `python -m crowd_nodes.evaluation.visibility FOLDER...`.
"""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.datasets.degradations import DEGRADATIONS, degraded, through_a_camera, with_text
from crowd_nodes.media.images import list_images, read_image
from crowd_nodes.media.visibility.features import working_copy
from crowd_nodes.media.visibility.health import visibility_of


def visibility_rates(images: Iterable[Array], seed: int = 0) -> dict[str, float]:
    """Shares from 0 to 1: of clean frames with a fault, of their area seen, and of hidden cells found by kind."""
    random, values = np.random.default_rng(seed), defaultdict(list)
    for number, image in enumerate(images):
        clean = visibility_of(image)
        values["clean frames with a fault"].append(float(bool(clean.fault)))
        values["clean area seen"].append(clean.seen)
        kind = list(DEGRADATIONS)[number % len(DEGRADATIONS)]
        damaged, hidden = degraded(working_copy(image), kind, random.uniform(0.25, 1.25), random)
        damaged = through_a_camera(with_text(damaged, random) if random.random() < 0.3 else damaged, random)
        cells = visibility_of(damaged).cells
        hidden = cv2.resize(hidden, cells.shape[::-1], interpolation=cv2.INTER_AREA) > 0.85
        if hidden.any():
            values[kind].append(float(np.mean(cells[hidden] != 0)))
    return {name: float(np.mean(shares)) for name, shares in values.items()}


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        paths = list_images(Path(folder))
        rates = visibility_rates(map(read_image, paths))
        sys.stdout.write(f"{folder}, {len(paths)} images: {', '.join(f'{k} {v:.1%}' for k, v in rates.items())}\n")
