"""Nodes and message conversion. The only subpackage that imports rclpy."""

from crowd_nodes.common.threads import use_one_blas_thread

use_one_blas_thread()
