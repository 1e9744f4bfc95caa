"""Scores a crowd model by condition, and fits its calibration. Nothing here needs torch."""
