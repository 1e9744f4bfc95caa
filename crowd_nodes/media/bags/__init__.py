"""MCAP, SQLite and ROS 1 bags. `rosbags` is slow to import, so it loads only once a bag is opened."""

from crowd_nodes.media.bags.address import is_bag
from crowd_nodes.media.bags.source import BagSource

__all__ = ["BagSource", "is_bag"]
