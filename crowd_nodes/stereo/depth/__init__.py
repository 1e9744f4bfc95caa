"""Cameras that give a colour image and its depth, in place of a second image."""
