"""All that users get on disk or on screen."""
