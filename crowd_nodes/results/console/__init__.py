"""The operator's page, and the web server behind it."""
