"""Simulated flights: textured ground, red dots for heads, and a real ONNX model that finds such dots.

The geometry here is written out by hand, so that it checks the product's and does not repeat it.
"""

import csv

import cv2
import numpy as np
import onnx
import onnx.parser
from scipy.spatial.transform import Rotation

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.common.count_error import CountError
from crowd_nodes.common.frame import Frame
from crowd_nodes.common.points import Points
from crowd_nodes.common.pose import Pose
from crowd_nodes.crowd.mapping.observation import Observation
from crowd_nodes.inference.info import METADATA_KEY, ModelInfo
from crowd_nodes.results.draw.annotated import VideoWriter

HEAD_M = 1.6
CAMERA = Camera.from_hfov(1920, 1080, 70)
SMALL_CAMERA = Camera.from_hfov(480, 270, 70)
HOME_DEG = (48.2, 16.37)
METRES_PER_DEGREE = np.array([111_194.2, 74_336.5])  # north and east at HOME_DEG, on WGS 84

# Slabs as small as people would look like a crowd under grey hats. With no grain, they would be a mosaic.
_SLABS = np.random.default_rng(0).integers(20, 200, (120, 120), np.uint8).repeat(16, axis=0).repeat(16, axis=1)
_GROUND = (_SLABS + np.random.default_rng(1).integers(-9, 10, _SLABS.shape)).astype(np.uint8)
_MAP_FROM_TEXTURE = np.array([[1 / 16, 0, -60], [0, 1 / 16, -60], [0, 0, 1]])


def axes(heading_deg, pitch_deg):
    """The optical frame's right, down and forward as columns, in east, north, up."""
    heading, pitch = np.radians([heading_deg, pitch_deg])
    forward = np.array([np.sin(heading) * np.cos(pitch), np.cos(heading) * np.cos(pitch), np.sin(pitch)])
    right = np.array([np.cos(heading), -np.sin(heading), 0])
    return np.column_stack([right, np.cross(forward, right), forward])


def pose(position_m, heading_deg=0, pitch_deg=-90):
    return Pose(np.array(position_m, float), Rotation.from_matrix(axes(heading_deg, pitch_deg)))


def pixels(ground_m, at, camera=CAMERA):
    heads = np.column_stack([np.reshape(ground_m, (-1, 2)), np.full(len(ground_m), HEAD_M)])
    optical = ((heads - at.position_m) @ at.rotation.as_matrix())[None]
    if not len(heads):
        return np.zeros((0, 2))
    project = cv2.fisheye.projectPoints if camera.distortion_model == "equidistant" else cv2.projectPoints
    return project(optical, np.zeros(3), np.zeros(3), camera.matrix, camera.distortion)[0].reshape(-1, 2)


def observed(ground_m, at, time_s=0.0, fault="", camera=CAMERA):
    """What a perfect localizer would give. Ids are row numbers."""
    xy = pixels(ground_m, at, camera)
    visible = ((xy >= 0) & (xy <= (camera.width - 1, camera.height - 1))).all(axis=1)
    points = Points.of(xy, track_id=np.arange(len(xy)))[visible]
    return Observation(
        round(time_s * 1e9), points, np.full((len(points), 2), np.nan), fault, resolved_px=6, error=CountError(0, 0)
    )


def packed(per_m2, half_side_m=5.0, centre_m=(0, 0)):
    """A square of people, evenly spaced."""
    steps = np.arange(-half_side_m, half_side_m, per_m2**-0.5)
    return np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) + centre_m


def render(ground_m, at, camera=SMALL_CAMERA):
    optical_from_map = at.rotation.as_matrix().T
    image_from_map = camera.matrix @ np.column_stack([optical_from_map[:, :2], -optical_from_map @ at.position_m])
    grey = cv2.warpPerspective(_GROUND, image_from_map @ _MAP_FROM_TEXTURE, (camera.width, camera.height))
    image = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    for x, y in np.round(pixels(ground_m, at, camera) * 16).astype(int).tolist():
        cv2.circle(image, (x, y), 40, (0, 0, 255), cv2.FILLED, cv2.LINE_AA, shift=4)
    return image


def write_head_model(path):
    """A model in the product's format that finds red dots to the pixel, wherever they lie and on bright ground."""
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 17]>
        dots (uint8[1, H, W, 3] image) => (float[1, H, W] score, float[1, 2, H, W] offset, float[1, h, w] density)
        <float[1, 3, 1, 1] red = {0, -0.0039, 0.0039}, int64[1] channel = {1}, float half = {0.5}, float zero = {0}> {
            real = Cast<to = 1>(image)
            planes = Transpose<perm = [0, 3, 1, 2]>(real)
            redness = Conv(planes, red)
            smooth = AveragePool<kernel_shape = [5, 5], pads = [2, 2, 2, 2], count_include_pad = 1>(redness)
            highest = MaxPool<kernel_shape = [5, 5], pads = [2, 2, 2, 2]>(smooth)
            is_peak = Equal(smooth, highest)
            peaks = Where(is_peak, smooth, zero)
            score = Squeeze(peaks, channel)
            nothing = Mul(peaks, zero)
            back = Sub(nothing, half)
            offset = Concat<axis = 1>(back, back)
            coarse = AveragePool<kernel_shape = [8, 8], strides = [8, 8]>(redness)
            density = Squeeze(coarse, channel)
        }""")
    info = ModelInfo("points", 0.4, {"spacing_px": 1, "merge_radius_px": 3, "resolved_spacing_px": 6}, {})
    onnx.helper.set_model_props(model, {METADATA_KEY: info.to_json()})
    onnx.save(model, path)
    return path


def cue(number, start_s, end_s, text):
    start, end = (f"00:{int(t // 60):02d}:{int(t % 60):02d},{round(t % 1 * 1000):03d}" for t in (start_s, end_s))
    return f"{number}\n{start} --> {end}\n{text}\n\n"


def walkers(time_s):
    """Six people who walk east at 1.2 m/s; the first three cross east = 0 within two seconds."""
    return np.array([(-1, -3), (-1.2, 0), (-1.4, 3), (3, -2), (4, 1), (5, 4)]) + np.array([1.2 * time_s, 0])


def write_flight(video, frames=30, gimbal=True):
    """A 10 fps video of `walkers` from 25 m, drifting north at 1 m/s and facing 30°, with its .SRT beside it."""
    writer, cues = VideoWriter(video, 10), []
    for index in range(frames):
        time_s = index / 10
        writer.write(Frame(render(walkers(time_s), pose((0, time_s, 25), 30, -85)), index * 10**8, index))
        text = f"[latitude: {HOME_DEG[0] + time_s / METRES_PER_DEGREE[0]:.7f}] [longitude: {HOME_DEG[1]:.7f}] "
        text += "[rel_alt: 25.000 abs_alt: 195.000]" + " [gb_yaw: 30.0 gb_pitch: -85.0 gb_roll: 0.0]" * gimbal
        cues.append(cue(index + 1, time_s, (index + 1) / 10, text))
    writer.close()
    video.with_suffix(".SRT").write_text("".join(cues))
    return video


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
