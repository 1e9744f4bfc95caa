import contextlib
import shutil
import sqlite3

import numpy as np
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.common.errors import InputError
from crowd_nodes.media.bags import BagSource
from crowd_nodes.media.bags.salvage import zstd
from crowd_nodes.media.sources import open_source
from support.bags import FORMATS, data_file, write_bag

COUNT = 30
PICTURES = np.random.default_rng(0).integers(0, 256, (COUNT, 60, 80, 3), np.uint8)
STAMPS_NS = [5 * 10**9 + number * 10**8 for number in range(COUNT)]


def footage(messages, stamps_ns=STAMPS_NS):
    yield "/cam/camera_info", messages.info(0, Camera.pinhole(80, 60, 70))
    for stamp_ns, picture in zip(stamps_ns, PICTURES, strict=False):
        yield "/cam/image_raw", messages.image(stamp_ns, picture)


def count_of_first_pictures(source):
    frames = list(source)
    assert np.array_equal([frame.image for frame in frames], PICTURES[: len(frames)])
    assert [frame.stamp_ns for frame in frames] == STAMPS_NS[: len(frames)]
    return len(frames)


@pytest.mark.parametrize("bag_format", FORMATS)
def test_every_format_is_an_input(tmp_path, bag_format):
    bag = write_bag(tmp_path, bag_format, footage)
    for address in (bag, data_file(bag), f"{bag}#cam/image_raw"):
        source = open_source(address)
        assert count_of_first_pictures(source) == source.length == COUNT
        assert (source.problem, source.fps) == ("", 10)


@pytest.mark.parametrize("bag_format", FORMATS)
@pytest.mark.parametrize("tail", [b"", bytes(5000)], ids=["cut", "zeros"])
def test_a_bag_cut_off_by_power_loss_gives_what_is_readable_and_says_so(tmp_path, bag_format, tail):
    bag = write_bag(tmp_path, bag_format, footage)
    file = data_file(bag)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3] + tail)
    if bag.is_dir():
        (bag / "metadata.yaml").unlink()
    source = open_source(bag)
    # Compressed blocks are whole or lost, and zstd's hold nine of these pictures.
    assert (12 if "-" in bag_format else 18) <= count_of_first_pictures(source) <= 21
    assert "cut off" in source.problem


def test_an_mcap_file_with_no_index_gives_exactly_its_whole_frames(tmp_path):
    data = data_file(write_bag(tmp_path, "mcap", footage)).read_bytes()
    ends = np.array([data.index(picture.tobytes()) + picture.size for picture in PICTURES])

    @settings(max_examples=15)
    @given(st.integers(1, COUNT - 1), st.sampled_from([-5000, -1, 0, 1, 40]))
    def check(number, beyond):
        (tmp_path / "cut.mcap").write_bytes(data[: ends[number] + beyond])
        assert count_of_first_pictures(open_source(tmp_path / "cut.mcap")) == number + (beyond >= 0)

    check()


def split_bag(tmp_path):
    """Three files of ten pictures. `metadata.yaml` spells their QoS otherwise than they do."""
    bag = tmp_path / "split"
    bag.mkdir()
    for number in range(3):
        (folder := tmp_path / str(number)).mkdir()
        part = write_bag(folder, "mcap", lambda messages, at=10 * number: list(footage(messages))[1 + at : 11 + at])
        data_file(part).rename(bag / f"split_{number + 8}.mcap")
    about = yaml.safe_load((part / "metadata.yaml").read_text())
    inner = about["rosbag2_bagfile_information"]
    inner["relative_file_paths"] = [f"split_{number}.mcap" for number in (8, 9, 10)]
    times = {key: {"sec": 0, "nsec": 0} for key in ("deadline", "lifespan", "liveliness_lease_duration")}
    qos = {"history": 3, "depth": 0, "reliability": 1, "durability": 2, "liveliness": 1, **times}
    inner["topics_with_message_count"][0]["topic_metadata"]["offered_qos_profiles"] = yaml.safe_dump(
        [{**qos, "avoid_ros_namespace_conventions": False}]
    )
    (bag / "metadata.yaml").write_text(yaml.safe_dump(about))
    return bag


def test_a_split_bag_gives_every_part_whatever_its_metadata_says(tmp_path):
    source = open_source(split_bag(tmp_path))
    assert (count_of_first_pictures(source), source.problem) == (COUNT, "")


@pytest.mark.parametrize(("content", "loss"), [(None, "missing"), (b"", "cut off")])
def test_a_lost_part_is_reported_and_the_later_ones_are_read(tmp_path, content, loss):
    middle = split_bag(tmp_path) / "split_9.mcap"
    middle.unlink() if content is None else middle.write_bytes(content)
    source = open_source(middle.parent)
    assert [frame.stamp_ns for frame in source] == STAMPS_NS[:10] + STAMPS_NS[20:]
    assert loss in source.problem


@pytest.mark.parametrize("bag_format", ["mcap", "sqlite"])
def test_a_compressed_file_is_read_by_its_own_name_even_if_cut_off(tmp_path, bag_format):
    file = data_file(write_bag(tmp_path, bag_format, footage))
    packed, data = tmp_path / f"{file.name}.zstd", zstd.compress(file.read_bytes())
    packed.write_bytes(data)
    assert count_of_first_pictures(open_source(packed)) == COUNT
    packed.write_bytes(data[: len(data) * 2 // 3])
    source = open_source(packed)
    assert count_of_first_pictures(source) >= 12 and "cut off" in source.problem


@pytest.mark.parametrize("storage", ["mcap", "sqlite"])
def test_a_bag_compressed_by_message_is_read_by_folder_or_by_file(tmp_path, storage):
    bag = write_bag(tmp_path, f"{storage}-message", footage)
    assert [count_of_first_pictures(open_source(each)) for each in (bag, data_file(bag))] == [COUNT, COUNT]


def test_a_last_message_that_ends_in_zeros_is_whole(tmp_path):
    black = np.zeros((4, 4, 3), np.uint8)
    file = data_file(write_bag(tmp_path, "mcap", lambda messages: [("/image", messages.image(1, black))]))
    data = file.read_bytes()
    file.write_bytes(data[: data.index(b"\x30\0\0\0" + black.tobytes(), data.index(b"bgr8")) + 4 + black.size])
    assert len(list(open_source(file))) == 1


def test_a_ros1_chunk_that_was_never_closed_is_read(tmp_path):
    bag = write_bag(tmp_path, "ros1", lambda messages: footage(messages, STAMPS_NS[:3]))
    data = bytearray(bag.read_bytes())
    chunk_at = data.index(b"compression=none")
    length_at = data.index(b"size=", chunk_at) + 9
    length = int.from_bytes(data[length_at : length_at + 4], "little")
    data[length_at : length_at + 4] = bytes(4)
    bag.with_suffix(".bag.active").write_bytes(data[: length_at + 4 + length])
    assert count_of_first_pictures(open_source(bag.with_suffix(".bag.active"))) == 3


@pytest.mark.parametrize("bag_format", ["mcap", "sqlite", "ros1"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(share=st.floats(0, 1), junk=st.binary(max_size=8))
def test_a_bag_damaged_anywhere_is_read_or_refused(tmp_path_factory, bag_format, share, junk):
    folder = tmp_path_factory.mktemp("bag")
    file = data_file(write_bag(folder, bag_format, lambda messages: footage(messages, STAMPS_NS[:2])))
    data = file.read_bytes()
    at = int(share**3 * len(data))
    file.write_bytes(data[:at] + junk + (data[at + len(junk) :] if junk else b""))
    with contextlib.suppress(InputError):
        assert 1 <= len(list(BagSource(file))) <= 2
    shutil.rmtree(folder)


def test_a_humble_bag_has_no_definitions_and_reads_all_the_same(tmp_path):
    file = data_file(write_bag(tmp_path, "sqlite", footage))
    with contextlib.closing(sqlite3.connect(file)) as database:
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3")
    source = BagSource(file)
    assert (count_of_first_pictures(source), source.problem) == (COUNT, "")


def topics(*names):
    def records(messages):
        for name in names:
            depth = "depth" in name
            yield (
                name,
                messages.image(1, np.zeros((4, 4), np.uint16), "16UC1") if depth else messages.image(1, PICTURES[0]),
            )

    return records


def test_the_one_camera_is_found_among_depth_and_our_own_drawings(tmp_path):
    bag = write_bag(tmp_path, "mcap", topics("/depth/image", "/cam/image", "/crowd/annotated"))
    assert BagSource(bag).topic == "/cam/image"
    with pytest.raises(InputError, match="depth image"):
        list(BagSource(f"{bag}#/depth/image"))


def test_several_cameras_are_listed(tmp_path):
    bag = write_bag(tmp_path, "mcap", topics("/front/image", "/rear/image"))
    with pytest.raises(InputError, match="several image topics; name one of /front/image, /rear/image"):
        BagSource(bag)
    with pytest.raises(InputError, match=r"/side/image is not among its image topics \(/front/image, /rear/image"):
        BagSource(f"{bag}#/side/image")


def test_a_bag_without_images_says_what_it_has(tmp_path):
    with pytest.raises(InputError, match="no image topic; it has /odom"):
        BagSource(write_bag(tmp_path, "ros1", lambda messages: [("/odom", messages.odometry(1, 0.0))]))


def test_a_malformed_frame_is_skipped_and_the_others_keep_their_numbers(tmp_path):
    def records(messages):
        for number, encoding in enumerate(("bgr8", "bgra8", "bgr8")):
            yield "/image", messages.image(STAMPS_NS[number], PICTURES[number], encoding)

    source = BagSource(write_bag(tmp_path, "mcap", records))
    assert [frame.index for frame in source] == [0, 2]
    assert "malformed image" in source.problem


@pytest.mark.parametrize("stamp_ns", [0, 7])
def test_stamps_that_stand_still_give_way_to_the_time_of_recording(tmp_path, stamp_ns):
    source = BagSource(write_bag(tmp_path, "mcap", lambda messages: footage(messages, [stamp_ns] * 3)))
    assert np.diff([frame.stamp_ns for frame in source]).tolist() == [10**7] * 2
    assert "stand still" in source.problem


def test_poses_are_interpolated_and_follow_a_reset_of_the_clock(tmp_path):
    def records(messages):
        yield from footage(messages, STAMPS_NS[:1])
        for second, x_m in ((1, 0.0), (2, 1.0), (3, 2.0), (1, 50.0), (2, 51.0)):
            yield "/odom", messages.odometry(second * 10**9, x_m)

    poses = BagSource(write_bag(tmp_path, "ros1", records)).poses("/odom")
    assert poses.at(10**8) is None
    assert [poses.at(int(second * 1e9)).position_m[0] for second in (1.5, 2.5, 1.25)] == [0.5, 1.5, 50.25]


@pytest.mark.parametrize(("name", "ending"), [("raw.bag", ""), ("compressed.bag", "/compressed")])
def test_a_real_robots_bags(shared_data, name, ending):
    bag = shared_data / "bags" / name
    with pytest.raises(InputError, match="several image topics"):
        open_source(bag)
    for camera, shape in (("hand_color", (480, 640, 3)), ("hand_mono", (171, 224, 3)), ("frontleft", (480, 640, 3))):
        (frame,) = open_source(f"{bag}#/spot/camera/{camera}/image{ending}")
        assert frame.image.shape == shape and frame.image.std() > 5
    with pytest.raises(InputError, match="depth image"):
        list(open_source(f"{bag}#/spot/depth/frontleft/image{ending}"))
