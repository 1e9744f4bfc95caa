"""Small rendered scenes of one target."""

import functools

import cv2
import numpy as np

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.boxes import Boxes
from crowd_nodes.datasets.simulator.exhibits import Case
from crowd_nodes.datasets.simulator.render import SensorSettings
from crowd_nodes.datasets.simulator.scenes import render_cases
from crowd_nodes.stereo.verifier import Verifier, VerifierSettings

RIG = RectifiedRig(480, 400, 700.0, 239.5, 199.5, 0.3)


@functools.cache
def scene(kind="body", distance_m=4.0, *, rig=RIG, seed=0, **case):
    return next(render_cases(rig, [Case(kind, distance_m, **case)], SensorSettings(), seed))


def verify(pair, *, rig=RIG, method="relief", left=None, right=None, xyxy=None, **options):
    """Verify a rendered pair, with any of its parts replaced."""
    left, right = pair.left if left is None else left, pair.right if right is None else right
    boxes = Boxes.of(pair.targets.xyxy if xyxy is None else xyxy)
    return Verifier(VerifierSettings(method), rig).verify(left, right, boxes, **options)


def moved(image, down_px=0.0, roll_deg=0.0):
    matrix = cv2.getRotationMatrix2D((image.shape[1] / 2, image.shape[0] / 2), roll_deg, 1)
    matrix[1, 2] += down_px
    return cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REFLECT)


def turned(right, inwards_deg, rig=RIG):
    matrix = rig.cameras()[1].matrix
    warp = matrix @ cv2.Rodrigues(np.radians([0, -inwards_deg, 0]))[0] @ np.linalg.inv(matrix)
    return cv2.warpPerspective(right, warp, right.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def as_jpeg(image, quality=75):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR)
