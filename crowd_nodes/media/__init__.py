"""Frames and poses in; drawings and tables out."""
