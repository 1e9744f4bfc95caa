"""From a stereo pair to verdicts: real person or picture."""
