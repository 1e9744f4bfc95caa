"""The footage that the demo runs on. README.md beside it gives its credit and terms."""

from pathlib import Path

PLAZA_CLIP = Path(__file__).with_name("plaza.mp4")
