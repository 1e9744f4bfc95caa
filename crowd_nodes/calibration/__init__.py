"""Camera models, and the calibration files that other tools write."""
