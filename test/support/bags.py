"""Small bags in each format, written by `rosbags` alone."""

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

FORMATS = ("mcap", "mcap-zstd", "sqlite", "ros1", "ros1-lz4", "ros1-bz2")


class Messages:
    """Makes messages for ROS 1 or ROS 2."""

    def __init__(self, bag_format="mcap"):
        self.ros1 = bag_format.startswith("ros1")
        self.store = get_typestore(Stores.ROS1_NOETIC if self.ros1 else Stores.ROS2_HUMBLE)

    def make(self, kind, *values):
        return self.store.types[kind.replace("/", "/msg/")](*values)

    def header(self, stamp_ns):
        stamp = self.make("builtin_interfaces/Time", *divmod(stamp_ns, 10**9))
        return self.make("std_msgs/Header", *[0] * self.ros1, stamp, "eye")

    def image(self, stamp_ns, pixels, encoding="bgr8"):
        height, width = pixels.shape[:2]
        data = np.frombuffer(pixels.tobytes(), np.uint8)
        return self.make(
            "sensor_msgs/Image", self.header(stamp_ns), height, width, encoding, 0, data.size // height, data
        )

    def info(self, stamp_ns, camera):
        arrays = map(np.ravel, (camera.distortion, camera.matrix, camera.rectification, camera.projection))
        whole = self.make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        size = camera.height, camera.width
        return self.make("sensor_msgs/CameraInfo", self.header(stamp_ns), *size, "plumb_bob", *arrays, 0, 0, whole)

    def pose(self, stamp_ns, at):
        parts = (
            self.make("geometry_msgs/Point", *at.position_m),
            self.make("geometry_msgs/Quaternion", *at.quaternion_xyzw),
        )
        return self.make("geometry_msgs/PoseStamped", self.header(stamp_ns), self.make("geometry_msgs/Pose", *parts))

    def odometry(self, stamp_ns, x_m):
        turn = self.make("geometry_msgs/Quaternion", 0.0, 0.0, 0.0, 1.0)
        pose = self.make("geometry_msgs/Pose", self.make("geometry_msgs/Point", x_m, 0.0, 0.0), turn)
        still = self.make("geometry_msgs/Twist", *[self.make("geometry_msgs/Vector3", 0.0, 0.0, 0.0)] * 2)
        return self.make(
            "nav_msgs/Odometry",
            self.header(stamp_ns),
            "base_link",
            self.make("geometry_msgs/PoseWithCovariance", pose, np.zeros(36)),
            self.make("geometry_msgs/TwistWithCovariance", still, np.zeros(36)),
        )


def write_bag(folder, bag_format, records):
    """`records(messages)` gives (topic, message) pairs, which are logged 10 ms apart."""
    messages, (storage, _, compression) = Messages(bag_format), bag_format.partition("-")
    path = folder / ("walk.bag" if messages.ros1 else "walk")
    if messages.ros1:
        writer = rosbag1.Writer(path)
        if compression:
            writer.set_compression(rosbag1.Writer.CompressionFormat[compression.upper()])
        writer.chunk_threshold = 50_000
    else:
        plugin = rosbag2.StoragePlugin.MCAP if storage == "mcap" else rosbag2.StoragePlugin.SQLITE3
        writer = rosbag2.Writer(path, version=8, storage_plugin=plugin)
        if compression:
            mode = "MESSAGE" if compression == "message" else "STORAGE"
            writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    serialize = messages.store.serialize_ros1 if messages.ros1 else messages.store.serialize_cdr
    connections = {}
    with writer:
        for number, (topic, message) in enumerate(records(messages)):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=messages.store)
            writer.write(connections[topic], 10**18 + number * 10**7, serialize(message, message.__msgtype__))
    return path


def data_file(bag):
    return bag if bag.is_file() else next(path for path in bag.iterdir() if path.suffix != ".yaml")
