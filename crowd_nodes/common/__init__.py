"""The values, settings, errors and safe file handling that every other subpackage shares."""
