"""The training loop and its validation."""
