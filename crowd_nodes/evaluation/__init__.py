"""Metrics and scoring. What is printed or written from them is in `results/scores`."""
