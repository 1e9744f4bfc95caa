"""The node that serves the operator's console, and raises, logs and sends alerts."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crowd_nodes.common.settings import setting
from crowd_nodes.results.alerts.settings import AlertSettings
from crowd_nodes.results.console.settings import ConsoleSettings
from crowd_nodes.ros.base.home import home_file, home_folder
from crowd_nodes.ros.base.node import ProcessingNode
from crowd_nodes.ros.runtime.runner import run_node


@dataclass(frozen=True)
class CrowdOperatorSettings(AlertSettings, ConsoleSettings):
    console: bool = setting(False, "Serve the operator's page.")
    vehicles: str = setting(
        "", "The namespaces to watch, with commas between them, or auto for all. By default, the node's own."
    )


class CrowdOperator(ProcessingNode[CrowdOperatorSettings]):
    """It is idle unless `console`, `alerts` or `alert_log` is given, and then loads none of their libraries."""

    NAME = "crowd_operator"
    SETTINGS = CrowdOperatorSettings
    FIXED = tuple(CrowdOperatorSettings.rules())
    SECRET = ("alerts",)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.links: list[str] = []
        self._open = contextlib.ExitStack()

    def connect(self) -> None:
        if not ((settings := self.settings).console or settings.alerts or settings.alert_log):
            return
        from crowd_nodes.results.alerts.desk import AlertDesk
        from crowd_nodes.results.alerts.services import open_services
        from crowd_nodes.results.console.server import ConsoleServer
        from crowd_nodes.results.console.state import Console
        from crowd_nodes.ros.operator.fleet import Fleet

        log = Path(settings.alert_log or home_file(self, "alerts", ".jsonl")).expanduser()
        desk = AlertDesk(log, open_services(settings.alerts), settings.alert_hold_s)
        self._open.callback(desk.close)
        self.report("log", log)
        fleet = Fleet(self, settings.vehicles, desk)
        if settings.console:
            console = Console(fleet.vehicles, desk, fleet.edit, fleet.problems)
            server = ConsoleServer(console, settings.console_host, settings.console_port, home_folder() / "token")
            self._open.callback(server.close)
            self.links = server.links
            # Not the ROS logger: /rosout is public, and bags record it.
            print("".join(f"The console is at {link}\n" for link in self.links), end="", flush=True)

    def disconnect(self) -> None:
        self._open.close()
        super().disconnect()

    def destroy_node(self) -> None:
        self._open.close()
        super().destroy_node()


def main() -> None:
    run_node(CrowdOperator)


if __name__ == "__main__":
    main()
