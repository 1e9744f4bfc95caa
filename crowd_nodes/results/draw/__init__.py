"""Annotated pictures and videos."""
