"""Frame to person boxes."""
