"""Labelled data: the formats that are read, drafts to correct, and the simulators that make more."""
