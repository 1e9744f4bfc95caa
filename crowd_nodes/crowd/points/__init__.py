"""From an image to a point on each person."""
