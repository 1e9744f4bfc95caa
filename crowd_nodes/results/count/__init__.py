"""The files that `count` writes."""
