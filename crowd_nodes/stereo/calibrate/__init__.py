"""Calibrates a stereo rig from chessboard images."""
