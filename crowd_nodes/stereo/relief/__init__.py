"""The default verification method, which measures a figure's relief."""
