"""`crowd-nodes bench`: where the time and the memory go. `run.py` has the order of the measurements."""
