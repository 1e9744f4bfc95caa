"""Ground positions, density and zones."""
