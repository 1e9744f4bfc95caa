"""Keeps NumPy's threads out of the network's way."""

import os


def use_one_blas_thread() -> None:
    """Call this before NumPy loads. After each small product, idle BLAS threads spin on the model's cores."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
