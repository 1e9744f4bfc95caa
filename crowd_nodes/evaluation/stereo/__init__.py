"""Labelled stereo targets, and the scoring of verdicts against them."""
