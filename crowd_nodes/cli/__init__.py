"""Argument parsing for the crowd-nodes command."""

from crowd_nodes.common.allocator import keep_freed_memory
from crowd_nodes.common.threads import use_one_blas_thread

use_one_blas_thread()
keep_freed_memory()
