"""Reads the field's label formats into one kind of sample."""

from crowd_nodes.evaluation.labels.folder import read_labels
from crowd_nodes.evaluation.labels.sample import Sample

__all__ = ["Sample", "read_labels"]
