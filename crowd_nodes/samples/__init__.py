"""The footage that the demo runs on. README.md beside it gives its credit and terms."""

from pathlib import Path

PLAZA_CLIP = Path(__file__).with_name("plaza.mp4")
PLAZA_ZONES = Path(__file__).with_name("plaza_zones.yaml")
# Approximate: good enough to show the ground map, not to measure with.
PLAZA_VIEW = {"altitude": 7.1, "pitch": -16.5, "hfov": 35.6, "max_range_m": 45.0}
