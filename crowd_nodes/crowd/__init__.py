"""Frame to points, tracks, ground positions, density and zones."""
