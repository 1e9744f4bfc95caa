"""Label formats, and the stereo scene simulator."""
