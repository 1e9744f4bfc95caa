"""Scores stereo verdicts against labels."""
