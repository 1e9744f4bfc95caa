"""The inputs and outputs of the ground graph's nodes."""
