"""Nodes and message conversion. The only subpackage that imports rclpy."""
