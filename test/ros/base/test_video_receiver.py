"""Live video through the real localizer and real DDS. The picture numbered n has one dot, whose x tells n."""

import array
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from sensor_msgs.msg import CompressedImage

from crowd_nodes.msg import CrowdPoints, StereoPair
from crowd_nodes.ros.base.subscriptions import PACKET_QUEUE
from crowd_nodes.ros.base.video_receiver import VideoReceiver
from crowd_nodes.ros.messages.conversions import make_header, stamp_ns, to_frame
from crowd_nodes.ros.messages.pairs import pair_frame
from crowd_nodes.ros.nodes.crowd_localizer import CrowdLocalizer
from crowd_nodes.ros.nodes.stereo_capture import StereoCapture
from support.dots import dot_scene, positions
from support.graph import probed, wait_for
from support.packets import encode_packets
from support.yard import shot, write_yard

STEP_NS = 10**8


def dot(number):
    return 22 + 8 * number, 62


def stream(encoder="libx264", transport="compressed", b_frames=0):
    messages = []
    for number, data in encode_packets([dot_scene(dots=[dot(n)]) for n in range(12)], encoder, b_frames):
        header, data, codec = make_header(number * STEP_NS, "eye"), array.array("B", data), f"h{encoder[-3:]}"
        if transport == "ffmpeg":
            kind = pytest.importorskip("ffmpeg_image_transport_msgs.msg").FFMPEGPacket
            messages.append(kind(header=header, encoding=encoder, data=data))
        elif transport == "foxglove":
            kind = pytest.importorskip("foxglove_msgs.msg").CompressedVideo
            messages.append(kind(timestamp=header.stamp, frame_id="eye", format=codec, data=data))
        else:
            messages.append(CompressedImage(header=header, format=codec, data=data))
    return messages


def seen(results):
    return {stamp_ns(each.header) // STEP_NS: positions(each) for each in list(results)}


@pytest.mark.parametrize(
    ("encoder", "transport"), [("libx265", "compressed"), ("libx264", "ffmpeg"), ("libx265", "foxglove")]
)
def test_a_stream_joined_in_the_middle_is_counted_from_its_next_key_frame(dot_model, encoder, transport):
    messages = stream(encoder, transport)
    with probed([CrowdLocalizer], model=dot_model, stale_timeout_s=60, lossless=True) as (_, probe):
        results = probe.collect(CrowdPoints, "crowd/points")
        camera = probe.sender(type(messages[0]), f"camera/image_raw/{transport}")
        camera.publish(messages[2])
        probe.status("crowd_localizer", lambda status: "waiting for a key frame" in status.message)
        for message in messages[3:]:
            camera.publish(message)
        wait_for(lambda: 11 in seen(results), "the last picture")
    assert seen(results) == {number: [dot(number)] for number in range(4, 12)}
    assert {each.header.frame_id for each in results} == {"eye"}


def test_a_busy_node_drops_pictures_but_decodes_every_packet(dot_model):
    messages, may_work = stream(), threading.Event()
    with probed([CrowdLocalizer], model=dot_model, stale_timeout_s=60) as (graph, probe):
        node, results = graph.nodes["crowd_localizer"], probe.collect(CrowdPoints, "crowd/points")
        process = node.process
        node.process = lambda job: may_work.wait(60) and process(job)
        camera = probe.sender(CompressedImage, "camera/image_raw/compressed")
        camera.publish(messages[1])

        def has_deep_queue():
            return any(each.qos_profile.depth == PACKET_QUEUE for each in node.subscriptions if "image" in each.topic)

        wait_for(has_deep_queue, "a queue for video")
        wait_for(lambda: node.dropped, "a match", lambda: camera.publish(messages[0]))
        submit, decoded = node.submit, []
        node.submit = lambda job, header: (submit(job, header), decoded.append(header))
        for message in messages[4:]:
            camera.publish(message)
        wait_for(lambda: messages[-1].header in decoded, "the last packet")
        may_work.set()
        wait_for(lambda: 11 in seen(results), "the last picture")
    assert seen(results) == {0: [dot(0)], 11: [dot(11)]}


def test_two_video_topics_make_stereo_pairs(tmp_path):
    with probed([StereoCapture], calibration=str(write_yard(tmp_path)), lossless=True) as (_, probe):
        pairs = probe.collect(StereoPair, "stereo/pair")
        for side, image in zip(("left", "right"), shot(0), strict=True):
            camera = probe.sender(CompressedImage, f"{side}/image_raw/compressed")
            for number, data in encode_packets([image] * 2, "libx264"):
                header = make_header((1 + number) * STEP_NS, side)
                camera.publish(CompressedImage(header=header, format="h264", data=array.array("B", data)))
        pair = pair_frame(wait_for(lambda: pairs, "a pair")[0])
    for found, sent in zip((pair.image, pair.right), shot(0), strict=True):
        assert np.abs(np.atleast_3d(found).mean(axis=2) - sent.mean(axis=2)).mean() < 4


def pictures(messages, lost=()):
    receiver, found = VideoReceiver(), []
    for place, message in enumerate(messages):
        source = SimpleNamespace(topic="video", conflict="", is_unbroken=place - 1 not in lost)
        found += [] if place in lost else map(to_frame, receiver.pictures(message, source))
    return [(frame.stamp_ns // STEP_NS, (frame.image[62, :, 2].argmax() - 20) // 8) for frame in found]


def test_after_a_lost_packet_nothing_is_given_until_the_next_key_frame():
    assert pictures(stream(), lost=[5]) == [(number, number) for number in (0, 1, 2, 3, 4, 8, 9, 10, 11)]


def test_pictures_that_are_sent_out_of_order_keep_their_own_stamps():
    messages = stream(b_frames=2)
    assert [stamp_ns(each.header) for each in messages] != sorted(stamp_ns(each.header) for each in messages)
    assert pictures(messages)[:10] == [(number, number) for number in range(10)]
