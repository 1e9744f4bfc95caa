"""People's clouds as PLY files, and a window that shows them."""

from __future__ import annotations

import functools
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from crowd_nodes.common.errors import InputError, require_extra
from crowd_nodes.common.frame import Array
from crowd_nodes.common.output import write_whole
from crowd_nodes.stereo.verifier import Verification

_PROPERTIES = {"x": "float", "y": "float", "z": "float", "red": "uchar", "green": "uchar", "blue": "uchar"}
_PROPERTIES |= {"person": "ushort", "verdict": "uchar"}
_VERTEX = np.dtype(
    [(name, {"float": "<f4", "uchar": "u1", "ushort": "<u2"}[kind]) for name, kind in _PROPERTIES.items()]
)
_RIGHT_ARROW, _LEFT_ARROW = 262, 263


def joined_clouds(verification: Verification) -> tuple[Array, Array, Array]:
    """All the points of a pair: N x 3 metres, N x 3 BGR, and the row of each one's box."""
    clouds = verification.clouds
    xyz_m = np.concatenate([np.empty((0, 3), np.float32), *(cloud.xyz_m for cloud in clouds)])
    bgr = np.concatenate([np.empty((0, 3), np.uint8), *(cloud.bgr for cloud in clouds)])
    return xyz_m, bgr, np.repeat(np.arange(len(clouds)), [len(cloud) for cloud in clouds])


def write_ply(path: Path, verification: Verification) -> None:
    """Written here, not by Open3D, so that a robot gets its clouds without that 600 MB extra."""
    xyz_m, bgr, person = joined_clouds(verification)
    vertices = np.rec.fromarrays([*xyz_m.T, *bgr.T[::-1], person, verification.boxes.verdict[person]], dtype=_VERTEX)
    header = [
        "ply",
        "format binary_little_endian 1.0",
        "comment metres in the left optical frame: x right, y down, z forward",
        f"element vertex {len(vertices)}",
        *(f"property {kind} {name}" for name, kind in _PROPERTIES.items()),
        "end_header\n",
    ]
    write_whole(path, "\n".join(header).encode() + vertices.tobytes())


def require_viewer() -> None:
    require_extra("open3d", "open3d")
    # With no screen, Open3D draws into an invisible window that nobody can close.
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise InputError("--view needs a screen, and DISPLAY is not set; the PLY files open on any other computer")


def view_clouds(paths: Sequence[Path]) -> None:
    """Show the files in an Open3D window, one at a time. The arrow keys step through them."""
    try:
        import open3d
    except (ImportError, OSError) as error:
        raise InputError(f"Open3D does not load: {error}") from None
    window = open3d.visualization.VisualizerWithKeyCallback()
    if not window.create_window("crowd_nodes: the arrow keys step through the frames", 1280, 720):
        raise InputError(f"{paths[0].parent}: the clouds are written, but no window can be opened to show them")
    place = 0

    def show(step: int, _window: Any = None) -> bool:
        nonlocal place
        place = (place + step) % len(paths)
        window.clear_geometries()
        window.add_geometry(open3d.io.read_point_cloud(paths[place]), reset_bounding_box=not step)
        return True

    show(0)
    window.get_render_option().background_color = (0.45, 0.47, 0.5)
    view = window.get_view_control()
    view.set_up((0, -1, 0))
    view.set_front((0, 0, -1))
    window.register_key_callback(_RIGHT_ARROW, functools.partial(show, 1))
    window.register_key_callback(_LEFT_ARROW, functools.partial(show, -1))
    # Unlike `window.run`, this returns to Python, where Ctrl-C is handled.
    while window.poll_events():
        window.update_renderer()
        time.sleep(0.02)
    window.destroy_window()
