"""The inputs, outputs and saved state of the UAV graph's nodes."""
