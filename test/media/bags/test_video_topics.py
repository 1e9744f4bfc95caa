import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.typesys import get_types_from_msg

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.packets import PacketDecoder
from crowd_nodes.media.sources import open_source
from support.bags import write_bag
from support.packets import encode_packets

FOXGLOVE = "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format"
FFMPEG = (
    "std_msgs/Header header\nint32 width\nint32 height\nstring encoding\nuint64 pts\nuint8 flags\nbool is_bigendian\n"
    "uint8[] data"
)


def encoded(encoder):
    """Twelve packets, with a key frame in every fourth. Picture n has the grey level 20 n."""
    return [data for _, data in encode_packets([np.full((64, 64, 3), 20 * n, np.uint8) for n in range(12)], encoder)]


def video_bag(folder, kind, encoder, numbers):
    def records(messages):
        messages.store.register(get_types_from_msg(FOXGLOVE, "foxglove_msgs/msg/CompressedVideo"))
        messages.store.register(get_types_from_msg(FFMPEG, "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"))
        packets, codec = encoded(encoder), f"h{encoder[-3:]}"
        for number in numbers:
            header, data = messages.header(number * 10**8), np.frombuffer(packets[number], np.uint8)
            fields = {
                "foxglove_msgs/CompressedVideo": (header.stamp, "eye", data, codec),
                "ffmpeg_image_transport_msgs/FFMPEGPacket": (header, 64, 64, encoder, number, 0, False, data),
                "sensor_msgs/CompressedImage": (header, codec, data),
            }
            yield "/cam/image_raw/ffmpeg", messages.make(kind, *fields[kind])

    return write_bag(folder, "mcap", records)


@pytest.mark.parametrize("encoder", ["libx264", "libx265"])
@pytest.mark.parametrize(
    "kind", ["foxglove_msgs/CompressedVideo", "ffmpeg_image_transport_msgs/FFMPEGPacket", "sensor_msgs/CompressedImage"]
)
def test_a_topic_joined_in_the_middle_starts_at_its_next_key_frame(tmp_path, kind, encoder):
    source = open_source(video_bag(tmp_path, kind, encoder, range(2, 12)))
    seen = [(frame.index, frame.stamp_ns, round(frame.image.mean() / 20)) for frame in source]
    assert seen == [(number - 2, number * 10**8, number) for number in range(4, 12)]
    assert "2 packets" in source.problem


def test_video_without_a_key_frame_is_refused(tmp_path):
    with pytest.raises(InputError, match="no key frame"):
        list(open_source(video_bag(tmp_path, "foxglove_msgs/CompressedVideo", "libx264", [1, 2, 3])))


@settings(max_examples=15)
@given(st.integers(0, 7), st.binary(max_size=30))
def test_a_damaged_packet_costs_nothing_after_the_next_key_frame(place, junk):
    packets, decoder = encoded("libx264"), PacketDecoder("h264", "topic")
    packets[place] = junk
    numbers = [got for number, data in enumerate([*packets, None]) for got, _ in decoder.pictures(data, number)]
    assert numbers[-4:] == [8, 9, 10, 11]
