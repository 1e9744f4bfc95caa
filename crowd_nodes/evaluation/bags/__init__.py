"""Scores a graph's outputs for the frames of a bag against labels."""
