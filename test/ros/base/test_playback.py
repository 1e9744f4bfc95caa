"""A recording goes in step with whoever acknowledges its frames."""

import time

import pytest
from sensor_msgs.msg import Image

from crowd_nodes.media.images import write_image
from crowd_nodes.msg import CrowdPoints, FrameAck, GroundPoints
from crowd_nodes.ros.messages.conversions import make_header
from crowd_nodes.ros.nodes.crowd_localizer import CrowdLocalizer
from crowd_nodes.ros.nodes.crowd_mapper import CrowdMapper
from crowd_nodes.ros.nodes.drone_camera import DroneCamera
from crowd_nodes.ros.runtime.graphs import plan_of
from support.dots import dot_scene
from support.graph import fresh_namespace, probed, wait_for


@pytest.fixture
def equal_stills(tmp_path):
    for index in range(3):
        write_image(tmp_path / f"{index}.png", dot_scene())
    return str(tmp_path)


def test_the_next_frame_waits_for_readiness_and_then_for_its_own_stamp(equal_stills, monkeypatch):
    monkeypatch.setattr("crowd_nodes.ros.base.playback._DISCOVERY_S", 0)
    with probed([DroneCamera], source=equal_stills, rate=0) as (graph, probe):
        acks = probe.sender(FrameAck, "camera/ack", latched=True)
        wait_for(lambda: graph.nodes["drone_camera"].count_publishers(acks.topic_name))
        images, name = probe.collect(Image, "camera/image_raw"), f"{probe.get_namespace()}/probe"
        time.sleep(0.8)
        assert not images
        acks.publish(FrameAck(node=name, status=FrameAck.READY))
        wait_for(lambda: images)
        acks.publish(FrameAck(header=make_header(1, ""), node=name, status=FrameAck.PROCESSED))
        time.sleep(0.3)
        assert len(images) == 1
        acks.publish(FrameAck(header=images[0].header, node=name, status=FrameAck.REFUSED))
        wait_for(lambda: len(images) == 2)


@pytest.mark.parametrize("late", ["publisher", "subscription"])
def test_a_ready_node_is_waited_for_until_both_ends_of_its_input_are_discovered(equal_stills, monkeypatch, late):
    monkeypatch.setattr("crowd_nodes.ros.base.playback._DISCOVERY_S", 0)
    with probed([DroneCamera], source=equal_stills, rate=0) as (graph, probe):
        acks, namespace = probe.sender(FrameAck, "camera/ack", latched=True), probe.get_namespace()
        wait_for(lambda: graph.nodes["drone_camera"].count_publishers(acks.topic_name))
        ends = {
            "publisher": lambda: probe.create_publisher(CrowdPoints, "crowd/points", 1),
            "subscription": lambda: probe.collect(CrowdPoints, "crowd/points"),
        }
        add_late_end = ends.pop(late)
        ends.popitem()[1]()
        images = probe.collect(Image, "camera/image_raw")
        header = make_header(0, f"{namespace}/camera/image_raw {namespace}/crowd/points")
        acks.publish(FrameAck(header=header, node=f"{namespace}/probe", status=FrameAck.READY))
        time.sleep(1)
        assert not images
        add_late_end()
        wait_for(lambda: images)


def test_a_node_is_not_ready_before_the_node_that_feeds_it():
    with probed([CrowdMapper], altitude=50, pitch=-90, hfov=60) as (graph, probe):
        feeder_acks, name = probe.sender(FrameAck, "camera/ack", latched=True), f"{probe.get_namespace()}/probe"
        acks, watched = probe.collect(FrameAck, "camera/ack"), graph.nodes["crowd_mapper"].watched
        probe.sender(CrowdPoints, "crowd/points")
        wait_for(lambda: all(each.publishers for each in watched))
        time.sleep(0.5)
        assert not acks
        feeder_acks.publish(FrameAck(node=name, status=FrameAck.READY))
        wait_for(lambda: len(acks) == 2)
    assert {each.node.rpartition("/")[2]: each.status for each in acks} == dict.fromkeys(
        ("probe", "crowd_mapper"), FrameAck.READY
    )
    assert {each.header.frame_id for each in acks} == {"", name.replace("/probe", "/crowd/points")}


def test_a_refused_frame_is_answered_by_every_node(equal_stills, dot_model, monkeypatch):
    def refuse_the_second(self, job, process=CrowdLocalizer.process):
        job.image.step *= self.processed + self.refused != 1
        process(self, job)

    monkeypatch.setattr(CrowdLocalizer, "process", refuse_the_second)
    monkeypatch.setattr("crowd_nodes.ros.base.playback._ACK_TIMEOUT_S", 3600)
    values = {"source": equal_stills, "model": dot_model, "rate": 0, "altitude": 50, "pitch": -90, "hfov": 60}
    with probed([DroneCamera, CrowdLocalizer, CrowdMapper], **values) as (_, probe):
        points, ground = probe.collect(CrowdPoints, "crowd/points"), probe.collect(GroundPoints, "crowd/ground")
        wait_for(lambda: len(ground) == len(points) == 3)
    # Equal stills are no frozen camera, and nobody is tracked from one to the next.
    assert [(each.count, each.fault[:7]) for each in points] == [(3, ""), (-1, "refused"), (3, "")]
    assert {track for each in points for track in each.track_id} == {-1}
    assert [(len(each.x), each.fault) for each in ground] == [(3, ""), (0, points[1].fault), (3, "")]


@pytest.mark.parametrize("name", ["uav", "ground"])
def test_nothing_flows_back_but_acknowledgements(name, equal_stills):
    namespace = fresh_namespace()
    with plan_of(name).graph({"source": equal_stills} if name == "uav" else {}, namespace=namespace) as graph:
        graph.activate()
        nodes = list(graph.nodes.values())
        for place, node in enumerate(nodes):
            later = {each.topic_name for other in nodes[place:] for each in other.publishers} - {"/tf", "/tf_static"}
            flowing_back = [each for each in node.subscriptions if each.topic_name in later]
            assert {each.msg_type for each in flowing_back} <= {FrameAck}
