"""The image size of a calibration whose file does not give one."""

from __future__ import annotations

from crowd_nodes.calibration.fields import Fields
from crowd_nodes.calibration.stereo_pair import Size
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array

_WIDTH = ("image_width", "width", "w1", "left_width")
_HEIGHT = ("image_height", "height", "h1", "left_height")
_SIZE = ("image_size", "size", "resolution")
# Real lenses are centred to within 6% of the image; a step to the next common resolution moves the centre further.
_MAX_OFF_CENTRE = 0.09


def calibrated_size(fields: Fields, matrix: Array, image_size: Size | None) -> Size:
    """The size that the file states, or else the images' own, if the principal point agrees with it."""
    if fields.has(*_WIDTH):
        return fields.whole(*_WIDTH), fields.whole(*_HEIGHT)
    if fields.has(*_SIZE):
        return fields.size(*_SIZE)
    cx, cy = matrix[:2, 2]
    if image_size is None or min(cx, cy) <= 0:
        return max(round(2 * cx), 1), max(round(2 * cy), 1)
    width, height = image_size
    if max(abs(cx / width - 0.5), abs(cy / height - 0.5)) > _MAX_OFF_CENTRE:
        raise InputError(
            f"{fields.name}: this looks like a calibration for another resolution, about {2 * cx:.0f}x{2 * cy:.0f}, "
            f"and the images are {width}x{height}: add its true image_width and image_height to the file"
        )
    return image_size
