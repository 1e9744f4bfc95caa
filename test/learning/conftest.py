import importlib.util

# A robot's environment has no torch. The tests of the training data and of validation need none.
if importlib.util.find_spec("torch") is None:
    collect_ignore = ["export", "losses", "networks", "training", "test_released_model.py"]
