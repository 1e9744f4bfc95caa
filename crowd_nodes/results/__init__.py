"""All that users get: files, pictures, reports, lines on the terminal, and the Python interface's values."""
