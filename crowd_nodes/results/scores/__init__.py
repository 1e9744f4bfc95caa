"""What each kind of `eval` prints, and the files that it writes."""
