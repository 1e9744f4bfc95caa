"""Input: images, video, streams, bags and flight records."""
