"""Chooses the Fast DDS profile. With its defaults, a best-effort 1080p frame never arrives in another process."""

from __future__ import annotations

import contextlib
import fcntl
import importlib.metadata
import os
from pathlib import Path

from crowd_nodes.common.errors import InputError

PROFILE_CHOICE = "CROWD_NODES_DDS"
PROFILES = ("lan", "local", "radio")
_PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
# Seldom chosen by hand, and their ports lie above those that Linux hands out.
_SPARE_DOMAINS = range(215, 233)
_PACKAGE = Path(__file__).resolve().parents[2]


def config_path(name: str) -> Path:
    """A file of config/, which an install puts inside the Python package."""
    return (_PACKAGE if (_PACKAGE / "config").is_dir() else _PACKAGE.parent) / "config" / name


def apply_profile() -> None:
    """Call before the first node is made. The user's own profile is left alone."""
    choice = os.environ.get(PROFILE_CHOICE, "lan").lower()
    if choice not in PROFILES:
        raise InputError(f"{PROFILE_CHOICE} must be one of {', '.join(PROFILES)}, not {choice!r}")
    # Humble's ROS_LOCALHOST_ONLY adds to a profile's transports, and would leave those of `lan` open.
    if choice == "lan" and os.environ.get("ROS_LOCALHOST_ONLY") == "1":
        choice = "local"
    # Fast DDS 3 came with Kilted, whose rclpy is 9. It renamed the variable, and one element of `radio`.
    is_legacy = int(importlib.metadata.version("rclpy").partition(".")[0]) < 9
    name = "dds_radio_fastdds2.xml" if is_legacy and choice == "radio" else f"dds_{choice}.xml"
    if not (any(map(os.environ.get, _PROFILE_VARIABLES)) or any(Path().glob("DEFAULT_FAST*_PROFILES.xml"))):
        os.environ[_PROFILE_VARIABLES[is_legacy]] = str(config_path(name))
    if choice == "local":
        if "zenoh" in os.environ.get("RMW_IMPLEMENTATION", ""):
            raise InputError("Zenoh's router decides what leaves this computer: unset RMW_IMPLEMENTATION to stay on it")
        # These also hold for a DDS that reads no Fast DDS profile.
        if os.environ.get("ROS_DISTRO") == "humble":
            os.environ["ROS_LOCALHOST_ONLY"] = "1"
        elif os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") != "OFF":
            os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"


def remove_dead_segments(folder: Path = Path("/dev/shm")) -> None:
    """Free the shared memory of killed processes, or a node that keeps dying would fill the computer.

    Fast DDS locks a file beside each segment before it makes the segment, and holds it for as long as it lives.
    """
    for segment in folder.glob("fast*s_" + "[0-9a-f]" * 16):
        lock = segment.with_name(f"{segment.name}_el")
        with contextlib.suppress(OSError), lock.open("rb") as file:
            if segment.stat().st_uid == os.getuid():
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                segment.unlink()
                lock.unlink()


def keep_on_this_machine() -> None:
    """Use the `local` profile and a domain of its own, whatever this shell was set up to reach."""
    for name in (*_PROFILE_VARIABLES, "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "CYCLONEDDS_URI"):
        os.environ.pop(name, None)
    os.environ[PROFILE_CHOICE] = "local"
    domains = [str(domain) for domain in _SPARE_DOMAINS if str(domain) != os.environ.get("ROS_DOMAIN_ID")]
    os.environ["ROS_DOMAIN_ID"] = domains[os.getpid() % len(domains)]
