"""The settings of alerts."""

from __future__ import annotations

from dataclasses import dataclass

from crowd_nodes.common.settings import Settings, setting


@dataclass(frozen=True)
class AlertSettings(Settings):
    alerts: str = setting("", "Where alerts are sent: a file with an Apprise URL on each line, or the URLs themselves.")
    alert_log: str = setting("", "The file to which alerts are appended. By default, one in ~/.ros/crowd_nodes.")
    alert_hold_s: float = setting(10.0, "How long blindness, or a lower level, must last to be announced.", 0, 600)
