"""`crowd-nodes alert`."""

from __future__ import annotations

from typing import Annotated

import typer

from crowd_nodes.common.errors import InputError

command = typer.Typer(help="Try the services that alerts go to.")


@command.command("test")
def _test(
    alerts: Annotated[list[str], typer.Argument(help="A file with an Apprise URL on each line, or the URLs.")],
) -> None:
    """Send a test alert with a picture to each service, and say whether it was accepted."""
    from crowd_nodes.results.alerts.trial import send_test_alert

    outcomes = send_test_alert(" ".join(alerts))
    for name, failure in outcomes.items():
        typer.echo(f"{name}: {f'FAILED: {failure}' if failure else 'sent'}")
    if failures := sum(map(bool, outcomes.values())):
        raise InputError(f"the test alert did not reach {failures} of {len(outcomes)} services")
