"""The picture that goes with an alert."""

from __future__ import annotations

from collections.abc import Collection

import cv2
import numpy as np
import shapely

from crowd_nodes.media.images import decode_image, encode_image
from crowd_nodes.results.live.vehicle import Status

_OUTLINE_STEPS = 200


def alert_picture(status: Status, zone_names: Collection[str]) -> bytes:
    """A JPEG with these zones outlined. It is empty if there is no fresh picture."""
    if status.picture is None:
        return b""
    if (scene := status.pictured) is None or not scene.image_size[0]:
        return status.picture.jpeg
    canvas = decode_image(status.picture.jpeg, "the preview")
    scale, pieces = canvas.shape[1] / scene.image_size[0], []
    for zone in (status.plan.zones[name] for name in zone_names if name in status.plan.zones):
        if zone.shape is None or not (zone.in_pixels or scene.ground):
            continue
        for ring in shapely.get_rings(shapely.get_parts(zone.shape)):
            path = shapely.get_coordinates(ring.segmentize(ring.length / _OUTLINE_STEPS))
            pixels = scene.ground.projection.to_pixels(path) if scene.ground and not zone.in_pixels else path
            sides = np.stack([pixels[:-1], pixels[1:]], axis=1) * scale
            pieces += list(sides[np.isfinite(sides).all(axis=(1, 2))].round().astype(np.int32))
    for colour, width_px in (((0, 0, 0), 7), ((0, 230, 255), 3)):
        cv2.polylines(canvas, pieces, False, colour, width_px, cv2.LINE_AA)
    return encode_image(canvas, ".jpg", 80)
