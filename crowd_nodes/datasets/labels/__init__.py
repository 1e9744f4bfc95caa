"""Reads the field's label formats into one kind of sample."""

from crowd_nodes.datasets.labels.folder import read_labels
from crowd_nodes.datasets.labels.sample import Sample

__all__ = ["Sample", "read_labels"]
