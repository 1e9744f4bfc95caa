"""Scores tracks against labels."""
