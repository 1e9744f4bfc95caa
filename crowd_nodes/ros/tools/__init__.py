"""Commands that drive or watch a graph."""
