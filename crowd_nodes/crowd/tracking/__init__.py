"""Identities for points, from frame to frame."""
