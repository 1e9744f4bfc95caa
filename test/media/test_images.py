import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.images import decode_image, encode_image, image_size, list_images, natural_key, read_image
from support.dots import dot_scene


def test_folders_list_in_natural_order_without_litter(tmp_path):
    for name in ("img10.JPG", "img2.jpg", "Img3 été.png", ".DS_Store", "._img2.jpg", "notes.txt"):
        (tmp_path / name).touch()
    (tmp_path / "folder.jpg").mkdir()
    assert [path.name for path in list_images(tmp_path)] == ["img2.jpg", "Img3 été.png", "img10.JPG"]


@given(st.lists(st.integers(0, 10**12), unique=True), st.text(st.characters(exclude_categories=["Nd"])))
def test_numbers_sort_by_value(numbers, prefix):
    names = [f"{prefix}{number}.jpg" for number in sorted(numbers)]
    assert sorted(set(names), key=natural_key) == names


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_exif_rotation_is_applied(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = tmp_path / f"tourné à droite{suffix}"
    Image.fromarray(np.pad(np.full((16, 16), 255, np.uint8), ((0, 16), (0, 48)))).save(path, exif=exif)
    image = read_image(path)
    assert image.shape == (64, 32, 3)
    assert image_size(path) == (32, 64)
    assert image[:16, 16:].min() > 240


def test_twelve_bit_png_is_not_black():
    grey = cv2.cvtColor(dot_scene(), cv2.COLOR_BGR2GRAY)
    assert np.array_equal(decode_image(encode_image(grey.astype(np.uint16) << 4, ".png"), "a")[..., 0], grey)


def test_a_small_file_that_declares_a_huge_image_is_refused():
    data = bytearray(encode_image(dot_scene(), ".png"))
    data[16:24] = struct.pack(">II", 30_000, 30_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(InputError, match=r"big\.png: 30000x30000 is past the limit"):
        decode_image(bytes(data), "big.png")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tif", ".webp"])
def test_a_cut_off_image_is_refused_in_one_line(suffix, capfd):
    data = encode_image(dot_scene(), suffix)
    with pytest.raises(InputError, match=r"^cut: "):
        decode_image(data[: len(data) // 2], "cut")
    assert not capfd.readouterr().err


@given(st.sampled_from([".jpg", ".png", ".bmp"]), st.integers(0, 300), st.binary(max_size=8))
def test_damaged_headers_give_an_image_or_a_refusal(suffix, place, damage):
    data = encode_image(dot_scene(32, 32, ()), suffix)
    try:
        image = decode_image(data[:place] + damage + data[place + len(damage) :], "damaged")
    except InputError as error:
        assert str(error).startswith("damaged: ")
    else:
        assert (image.dtype, image.shape[2]) == (np.uint8, 3)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_shown_as_pillow_shows_it(tmp_path, suffix, orientation):
    exif, path = Image.Exif(), tmp_path / f"a{suffix}"
    exif[0x0112] = orientation
    stored = Image.fromarray(np.kron([[0, 50, 100], [150, 200, 250]], np.ones((16, 16))).astype(np.uint8))
    stored.save(path, exif=exif)
    stored.getexif()[0x0112] = orientation
    shown = np.asarray(ImageOps.exif_transpose(stored))
    assert image_size(path) == shown.shape[::-1]
    assert np.abs(read_image(path)[..., 0].astype(int) - shown).mean() < 3


def test_bytes_after_a_jpeg_change_nothing():
    data = encode_image(dot_scene())
    assert np.array_equal(decode_image(data + bytes(99) + b"trailer", "a"), decode_image(data, "a"))


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
@pytest.mark.parametrize("damaged", [b"II-nonsense", b"II*\0", b"II*\0\xff\xff\xff\x7f"])
def test_damaged_exif_does_not_lose_the_picture(tmp_path, suffix, damaged):
    Image.new("RGB", (48, 32)).save(path := tmp_path / f"a{suffix}", exif=b"Exif\0\0" + damaged)
    assert read_image(path).shape == (32, 48, 3)
