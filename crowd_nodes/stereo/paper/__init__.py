"""The paper's verification method."""
