"""A model file and the engines that run it."""

import os

# ONNX Runtime's official builds report to their maker, and keep a device id in the home folder, unless this is set
# before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
