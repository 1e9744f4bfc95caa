import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.common.errors import InputError
from crowd_nodes.stereo.depth.images import message_to_depth, read_depth

METRES = np.array([[0.5, np.nan, 2.25], [np.nan, 8.0, 1.001]], np.float32)
MILLIMETRES = np.array([[500, 0, 2250], [65535, 8000, 1001]], np.uint16)


def image(pixels, encoding, padding=0):
    rows = np.pad(pixels.view(np.uint8), ((0, 0), (0, padding)))
    big = pixels.dtype.byteorder == ">"
    return SimpleNamespace(
        width=3, height=2, encoding=encoding, is_bigendian=big, step=rows.shape[1], data=rows.tobytes()
    )


def compressed(form, pixels, *header):
    data = (struct.pack("<iff", 0, *header) if header else b"") + cv2.imencode(".png", pixels)[1].tobytes()
    return SimpleNamespace(format=form, data=data)


@pytest.mark.parametrize(
    "message",
    [
        image(MILLIMETRES, "16UC1"),
        image(MILLIMETRES.astype(">u2"), "mono16", padding=3),
        image(np.nan_to_num(METRES, nan=np.inf), "32FC1"),
        image(np.nan_to_num(METRES, nan=-np.inf).astype(">f4"), "32FC1", padding=1),
        compressed("16UC1; compressedDepth", MILLIMETRES, 0, 0),
        compressed("png", MILLIMETRES),
        compressed("32FC1; compressedDepth png", np.nan_to_num(10100 / METRES - 1009).astype(np.uint16), 10100, -1009),
    ],
)
def test_every_form_gives_the_same_metres(message):
    np.testing.assert_allclose(message_to_depth(message, "topic"), METRES, rtol=1e-3)


def test_files_give_them_too_and_a_picture_is_refused(tmp_path):
    for name, pixels in (("a.png", MILLIMETRES), ("b.tiff", METRES), ("c.png", np.zeros((2, 3, 3), np.uint8))):
        cv2.imwrite(str(tmp_path / name), pixels)
    for name in ("a.png", "b.tiff"):
        np.testing.assert_allclose(read_depth(tmp_path / name), METRES, rtol=1e-6)
    with pytest.raises(InputError, match="16-bit millimetres or 32-bit metres"):
        read_depth(tmp_path / "c.png")


@given(st.sampled_from(["32FC1; compressedDepth png", "16UC1; compressedDepth rvl", "jpeg"]), st.binary(max_size=40))
def test_other_bytes_are_refused_by_name(form, data):
    with pytest.raises(InputError, match="topic"):
        message_to_depth(SimpleNamespace(format=form, data=data), "topic")
