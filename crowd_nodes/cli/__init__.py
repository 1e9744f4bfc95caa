"""Argument parsing for the crowd-nodes command."""
