"""Runs a node or a whole graph in a process."""
