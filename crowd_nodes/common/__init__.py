"""The values, settings and errors that every other subpackage shares."""
