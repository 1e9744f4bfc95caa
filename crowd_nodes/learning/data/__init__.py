"""Data sets in, augmented batches out. NumPy and OpenCV only."""
