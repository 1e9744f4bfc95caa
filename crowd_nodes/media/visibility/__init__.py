"""Where in a picture people could be seen."""
