import os
from pathlib import Path

import pytest
from hypothesis import settings

# Test traffic stays on this machine, and apart from other runs on it. Child processes inherit this.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)
os.environ.pop("ROS_STATIC_PEERS", None)
# The tests' networks are small, and torch's threads spin for minutes if anything else wants a core.
os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real, labelled data, which is not part of the project."""
    folder = Path(os.environ.get("CROWD_NODES_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs real data in ../shared/data or $CROWD_NODES_DATA")
    return folder
