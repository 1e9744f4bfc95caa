"""A drone's own records of its position, attitude and lens."""
