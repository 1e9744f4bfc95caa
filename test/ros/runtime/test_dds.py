import os

import pytest

from crowd_nodes.cli.run import require_ros
from crowd_nodes.common.errors import InputError
from crowd_nodes.ros.runtime import dds


@pytest.fixture
def zenoh(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy() | {"RMW_IMPLEMENTATION": "rmw_zenoh_cpp"})


def test_zenoh_is_never_taken_to_stay_on_this_computer(zenoh):
    require_ros(private=False)
    dds.keep_on_this_machine()
    with pytest.raises(InputError, match="Zenoh"):
        dds.apply_profile()


def test_a_private_graph_uses_dds_in_its_place(zenoh):
    require_ros()
    assert "RMW_IMPLEMENTATION" not in os.environ
