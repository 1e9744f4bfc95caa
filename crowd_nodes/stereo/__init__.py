"""Calibration, rectification, matching, plane fit and verdict."""
