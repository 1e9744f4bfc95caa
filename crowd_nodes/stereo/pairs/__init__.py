"""Reads, pairs, rectifies and checks stereo images."""
