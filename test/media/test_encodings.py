from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.bit_depth import BitDepth
from crowd_nodes.media.encodings import message_to_bgr
from crowd_nodes.media.images import encode_image
from support.images import ENCODINGS, encoded


@pytest.mark.parametrize("text", ["16UC1; compressedDepth png", "16UC1; png compressed", "32FC1; compressedDepth"])
def test_compressed_depth_is_no_picture(text):
    with pytest.raises(InputError, match="depth image"):
        message_to_bgr(SimpleNamespace(format=text, data=b"x"), "topic")


@given(
    st.sampled_from([*ENCODINGS, "", "32FC1", "jpeg"]),
    st.integers(0, 6),
    st.integers(0, 6),
    st.integers(0, 40),
    st.sampled_from([0, 1, 1, 1, 1.5, 2]),
)
def test_any_layout_gives_a_picture_of_its_size_or_a_refusal(encoding, width, height, step, filled):
    data = bytes(int(height * step * filled))
    message = SimpleNamespace(encoding=encoding, width=width, height=height, step=step, is_bigendian=0, data=data)
    try:
        assert message_to_bgr(message, "topic").shape == (height, width, 3)
    except InputError as error:
        assert str(error).startswith("topic: ")


COLOURS = cv2.resize(np.array([[(200, 40, 40), (40, 220, 40)], [(40, 40, 250), (90, 160, 200)]], np.uint8), (64, 48))


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("png", "bgr8"),
        ("rgb8; png compressed bgr8", "bgr8"),
        ("rgb8; png compressed rgb8", "rgb8"),
        ("bayer_rggb8; png compressed ", "bayer_rggb8"),
        ("bayer_gbrg8; png compressed mono8", "bayer_gbrg8"),
        ("bayer_rggb16; png compressed ", "bayer_rggb16"),
        ("bayer_rggb8; png compressed bgr8", "bgr8"),
    ],
)
def test_a_compressed_images_format_gives_its_mosaic_and_channel_order(text, stored):
    pixels = np.frombuffer(encoded(COLOURS, stored).data, "<u2" if "16" in stored else "u1").reshape(48, 64, -1)
    message = SimpleNamespace(format=text, data=encode_image(pixels, ".png"))
    assert cv2.absdiff(message_to_bgr(message, "topic"), COLOURS).mean() < 2


def mono16(pixels):
    return SimpleNamespace(
        encoding="mono16", width=64, height=48, step=128, is_bigendian=0, data=pixels.astype("<u2").tobytes()
    )


@pytest.mark.parametrize("noise", [200, 900])
def test_a_capped_sixteen_bit_camera_is_dark_before_and_after_it_has_seen(noise):
    capped, depth = mono16(np.random.default_rng(0).integers(0, noise, (48, 64))), BitDepth()
    scene = COLOURS[..., 1].astype(np.uint16)
    assert message_to_bgr(capped, "topic", depth=depth).max() <= noise >> 8
    assert np.array_equal(message_to_bgr(mono16(scene << 4), "topic", depth=depth)[..., 0], scene)
    assert message_to_bgr(capped, "topic", depth=depth).max() <= noise >> 4
    # A dimmer scene is dimmer, and is not stretched.
    assert np.array_equal(message_to_bgr(mono16(scene), "topic", depth=depth)[..., 0], scene >> 4)
