"""The settings of the console."""

from __future__ import annotations

from dataclasses import dataclass

from crowd_nodes.common.settings import Settings, setting


@dataclass(frozen=True)
class ConsoleSettings(Settings):
    console_host: str = setting(
        "127.0.0.1", "The address on which the console listens. Any but loopback, such as 0.0.0.0, takes a token."
    )
    console_port: int = setting(8780, "The console's port; 0 takes a free one.", 0, 65535)
