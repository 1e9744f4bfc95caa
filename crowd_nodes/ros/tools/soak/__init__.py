"""Runs a graph for long, overfed and with its camera and its link dropping out, to see whether anything creeps."""
