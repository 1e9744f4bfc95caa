"""Rendered, labelled stereo scenes for any rig."""
