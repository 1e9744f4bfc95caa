"""Stereo calibrations: read from the files that other tools write, checked, or made from chessboard pairs."""
