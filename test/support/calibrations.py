"""One known stereo rig, its calibration in each tool's format, and what its raw cameras see."""

import cv2
import numpy as np
import yaml

from crowd_nodes.calibration.ros_yaml import write_ros_yaml
from crowd_nodes.calibration.stereo_pair import StereoCalibration, rigid_transform, unrectified_camera

SIZE = (640, 480)
LEFT_K = np.array([[500.0, 0, 322], [0, 502, 238], [0, 0, 1]])
RIGHT_K = np.array([[506.0, 0, 314], [0, 507, 246], [0, 0, 1]])
LEFT_D, RIGHT_D = np.array([-0.2, 0.05, 0.001, -0.0005, 0]), np.array([-0.22, 0.07, -0.0004, 0.0008, 0])
FISHEYE_D = np.array([-0.02, 0.01, -0.004, 0.001])
TURN = np.array([0.01, -0.02, 0.008])
SHIFT_M = np.array([-0.12, 0.001, 0.002])
RIGHT_FROM_LEFT = rigid_transform(cv2.Rodrigues(TURN)[0], SHIFT_M)
BASELINE_M = float(np.linalg.norm(SHIFT_M))


def known_calibration(fisheye=False):
    lenses = [(FISHEYE_D, "equidistant")] * 2 if fisheye else [(LEFT_D,), (RIGHT_D,)]
    left, right = (unrectified_camera(SIZE, k, *lens) for k, lens in zip((LEFT_K, RIGHT_K), lenses, strict=True))
    return StereoCalibration.from_extrinsics(left, right, RIGHT_FROM_LEFT, "known")


def raw_pixels(points_m, fisheye=False):
    """Where the left and the right camera see points of the left one's frame."""
    project = cv2.fisheye.projectPoints if fisheye else cv2.projectPoints
    points_m = np.asarray(points_m, float).reshape(-1, 1, 3)
    sides = ((np.zeros(3), np.zeros(3), LEFT_K, LEFT_D), (TURN, SHIFT_M, RIGHT_K, RIGHT_D))
    return [project(points_m, *pose, k, FISHEYE_D if fisheye else d)[0].reshape(-1, 2) for *pose, k, d in sides]


def spot_image(xy, size=SIZE, radius_px=2.5):
    """A soft spot, whose centre can be found again to a hundredth of a pixel."""
    y, x = np.ogrid[: size[1], : size[0]]
    grey = 255 * np.exp(-((x - xy[0]) ** 2 + (y - xy[1]) ** 2) / (2 * radius_px**2))
    return np.repeat(grey.round().astype(np.uint8)[..., None], 3, axis=2)


def measured_range_m(rectifier, left, right):
    """The distance of the spot in a raw pair, after a check that rectification has put it on one row."""
    moments = [cv2.moments(image[..., 0]) for image in (rectifier.left(left), rectifier.right(right))]
    (left_x, left_y), (right_x, right_y) = [(each["m10"] / each["m00"], each["m01"] / each["m00"]) for each in moments]
    assert abs(left_y - right_y) < 0.1
    return float(np.linalg.norm(rectifier.rig.triangulate([left_x, left_y], left_x - right_x)))


def write_ros(folder, cameras=None):
    cameras = cameras or (known_calibration().left, known_calibration().right)
    paths = [folder / "left.yaml", folder / "right.yaml"]
    for camera, path in zip(cameras, paths, strict=True):
        write_ros_yaml(camera, path.stem, path)
    return paths


def write_ost(folder):
    calibration, lines = known_calibration(), []
    for side, camera in (("left", calibration.left), ("right", calibration.right)):
        lines += ["# oST version 5.0 parameters", "[image]", "width", "640", "height", "480", f"[narrow_stereo/{side}]"]
        matrices = (camera.matrix, [camera.distortion], camera.rectification, camera.projection)
        for name, matrix in zip(("camera matrix", "distortion", "rectification", "projection"), matrices, strict=True):
            lines += [name, *(" ".join(f"{value:.6f}" for value in row) for row in matrix), ""]
    (folder / "ost.txt").write_text("\n".join(lines))
    return [folder / "ost.txt"]


def write_kalibr(folder, fisheye=False, key="T_cn_cnm1"):
    left_from_imu = rigid_transform(cv2.Rodrigues(np.array([1.2, 0.3, -0.5]))[0], np.array([0.05, -0.02, 0.1]))
    from_imu = left_from_imu, RIGHT_FROM_LEFT @ left_from_imu
    places = {"T_cn_cnm1": (None, RIGHT_FROM_LEFT), "T_cam_imu": from_imu, "T_imu_cam": np.linalg.inv(from_imu)}[key]
    document = {
        f"cam{number}": {
            "camera_model": "pinhole",
            "intrinsics": k[[0, 1, 0, 1], [0, 1, 2, 2]].tolist(),
            "distortion_model": "equidistant" if fisheye else "radtan",
            "distortion_coeffs": (FISHEYE_D if fisheye else d[:4]).tolist(),
            "resolution": list(SIZE),
            **({} if places[number] is None else {key: places[number].tolist()}),
        }
        for number, (k, d) in enumerate(((LEFT_K, LEFT_D), (RIGHT_K, RIGHT_D)))
    }
    (folder / "camchain.yaml").write_text(yaml.safe_dump(document, default_flow_style=None))
    return [folder / "camchain.yaml"]


def write_storage(path, **values):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for name, value in values.items():
        storage.write(name, value)
    storage.release()
    return path


def write_opencv(folder, suffix=".yml", rectification=False):
    """Intrinsics and extrinsics, as OpenCV's sample writes them: with no image size."""
    left, right = known_calibration().left, known_calibration().right
    extra = {"R1": left.rectification, "R2": right.rectification, "P1": left.projection, "P2": right.projection}
    extrinsics = {"R": RIGHT_FROM_LEFT[:3, :3].copy(), "T": SHIFT_M[:, None], **(extra if rectification else {})}
    return [
        write_storage(folder / f"intrinsics{suffix}", M1=LEFT_K, D1=LEFT_D[None], M2=RIGHT_K, D2=RIGHT_D[None]),
        write_storage(folder / f"extrinsics{suffix}", **extrinsics),
    ]


def write_kitti(folder):
    """Its rectified images are smaller than its raw ones."""
    calibration, lines = known_calibration(), ["calib_time: 09-Jan-2012 13:57:47"]
    for number, camera in (("02", calibration.left), ("03", calibration.right)):
        fields = {"S": SIZE, "K": camera.matrix, "D": camera.distortion, "S_rect": (620, 450)}
        fields |= {"R_rect": camera.rectification, "P_rect": camera.projection}
        lines += [f"{key}_{number}: " + " ".join(f"{each:e}" for each in np.ravel(row)) for key, row in fields.items()]
    (folder / "calib_cam_to_cam.txt").write_text("\n".join(lines))
    return [folder / "calib_cam_to_cam.txt"]
