"""The files that `verify` writes."""
