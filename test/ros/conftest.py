import pytest

from support.dots import write_dot_model


@pytest.fixture(scope="session")
def dot_model(tmp_path_factory):
    return write_dot_model(tmp_path_factory.mktemp("model") / "dots.onnx")
