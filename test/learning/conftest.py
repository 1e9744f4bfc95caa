import importlib.util

# A robot's environment has no torch. The tests of the training data need none.
if importlib.util.find_spec("torch") is None:
    collect_ignore = ["test_export.py", "test_losses.py", "test_networks.py", "test_training.py"]
