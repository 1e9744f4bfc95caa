"""Small labelled data sets that a network can learn in seconds."""

import numpy as np
from PIL import Image

# PDNet at its smallest, with nothing to download.
TINY = ["--no-pretrained", "--width", "16", "--branch-width", "8", "--crop-px", "64", "--batch-size", "4"]


def write_yolo_set(folder, images=8, size=(128, 96), seed=0):
    """Bright upright bars on dark ground. The first image is grey and empty, and so is its label file.

    Every second one is stored on its side, as a camera that is held upright stores it.
    """
    random = np.random.default_rng(seed)
    for part in ("images", "labels"):
        (folder / part).mkdir(parents=True)
    for number in range(images):
        image = random.integers(20, 60, (size[1], size[0], 3), np.uint8)
        rows = []
        for left in range(6, size[0] - 20, 40) if number else ():
            x, y = left + int(random.integers(0, 14)), int(random.integers(2, size[1] - 34))
            image[y : y + 30, x : x + 10] = 230
            rows.append(f"0 {(x + 5) / size[0]} {(y + 15) / size[1]} {10 / size[0]} {30 / size[1]}\n")
        exif = Image.Exif()
        exif[0x0112] = 6 if number % 2 else 1
        stored = Image.fromarray(np.rot90(image[..., ::-1] if number else image[..., 0], number % 2))
        stored.save(folder / "images" / f"{number}.png", exif=exif)
        (folder / "labels" / f"{number}.txt").write_text("".join(rows))
    return folder
