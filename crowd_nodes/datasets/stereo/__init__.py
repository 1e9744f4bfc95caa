"""Labelled stereo pairs."""
