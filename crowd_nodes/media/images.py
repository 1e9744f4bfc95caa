"""Still images: decoding within the size limit, writing, and listing a folder in natural order."""

from __future__ import annotations

import contextlib
import io
import re
import struct
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array, check_image_size
from crowd_nodes.common.output import write_whole
from crowd_nodes.media.bit_depth import BitDepth

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"})
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM")
_JPEG_END = b"\xff\xd9"
ORIENTATION_TAG = 0x0112
_QUARTER_TURNS = (5, 6, 7, 8)
# The `cv2.flip` code of each orientation. Those with a quarter turn are transposed first.
_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
# OpenCV 4 misses the orientation when XMP comes before EXIF, so Pillow reads it.
_AS_STORED = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION

# Pillow does not decode the pictures here, and `check_image_size` is the limit that users are told.
Image.MAX_IMAGE_PIXELS = None
# A damaged file gets our one line, without the libraries' own remarks on it.
warnings.filterwarnings("ignore", module=r"PIL\.")
getattr(cv2.utils, "logging", cv2).setLogLevel(0)


@contextlib.contextmanager
def open_header(file: Path | BinaryIO, name: str) -> Iterator[Image.Image]:
    try:
        with Image.open(file, formats=_FORMATS) as header:
            check_image_size(*header.size, name)
            yield header
    except UnidentifiedImageError:
        raise InputError(f"{name}: not a JPEG, PNG, BMP, TIFF, WebP or PPM image") from None
    except (OSError, SyntaxError, ValueError, IndexError) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', '') or 'the image is corrupt or cut off'}") from None


def image_size(path: Path | str) -> tuple[int, int]:
    """The width and height that `read_image` would give, from the header alone."""
    with open_header(Path(path), str(path)) as header:
        width, height = header.size
        return (height, width) if _orientation(header) in _QUARTER_TURNS else (width, height)


def _orientation(header: Image.Image) -> int:
    # Pillow decodes a whole PNG in search of a tag that its header lacks.
    if "exif" in header.info:
        # Damaged EXIF is no reason to lose the picture.
        with contextlib.suppress(SyntaxError, struct.error, TypeError, ValueError):
            return int(header.getexif().get(ORIENTATION_TAG, 1))
    return 1


def decode_image(data: bytes, name: str, depth: BitDepth | None = None) -> Array:
    """An image file's bytes as BGR, turned as its EXIF tag says. Pictures of one camera share their `depth`."""
    if not data:
        raise InputError(f"{name}: the image is empty")
    with open_header(io.BytesIO(data), name) as header:
        orientation = _orientation(header)
        # OpenCV 4.6 makes up the missing rows of a JPEG that is cut off. Pillow refuses it, even at an eighth its size.
        if header.format in ("JPEG", "MPO") and not data.endswith(_JPEG_END):
            header.draft(None, (1, 1))
            header.load()
        header.verify()
    image = cv2.imdecode(np.frombuffer(data, np.uint8), _AS_STORED)
    if image is None:
        raise InputError(f"{name}: the image is corrupt or cut off")
    if image.dtype not in (np.uint8, np.uint16):
        raise InputError(f"{name}: its pixels are {image.dtype}; a picture has 8 or 16 unsigned bits a channel")
    if orientation in _QUARTER_TURNS:
        image = cv2.transpose(image)
    if orientation in _FLIPS:
        image = cv2.flip(image, _FLIPS[orientation])
    return image if image.dtype == np.uint8 else (depth or BitDepth()).to_eight_bits(image)


def read_image(path: Path | str, depth: BitDepth | None = None) -> Array:
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return decode_image(data, str(path), depth)


def encode_image(image: Array, suffix: str = ".jpg", jpeg_quality: int = 90) -> bytes:
    options = [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality] if suffix.lower() in (".jpg", ".jpeg") else []
    return cv2.imencode(suffix, image, options)[1].tobytes()


def write_image(path: Path, image: Array) -> None:
    """Unlike `cv2.imwrite`, this raises when the disk is full."""
    write_whole(path, encode_image(image, path.suffix))


def natural_key(text: str) -> tuple[list[int | str], str]:
    """Sorts img2 before IMG10."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], text


def list_images(folder: Path | str) -> list[Path]:
    """A folder's images in natural order, without hidden files such as macOS's `._name.jpg`."""
    paths = [
        path
        for path in Path(folder).iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".") and not path.is_dir()
    ]
    return sorted(paths, key=lambda path: natural_key(path.name))
