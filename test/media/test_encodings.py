from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.encodings import message_to_bgr
from support.images import ENCODINGS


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
