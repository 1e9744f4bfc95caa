"""The parts of crowd_operator."""
