"""Conversions between ROS messages and the values of the pipelines."""
