"""The crowd-nodes command: finds the subcommand, and turns users' faults into one line."""

from __future__ import annotations

import importlib
import signal
import sys
from collections.abc import Sequence

import typer

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.urls import without_secrets

# Each is a module here, with a function or a Typer group named `command`.
COMMANDS = (
    "demo",
    "run",
    "console",
    "alert",
    "count",
    "verify",
    "detect",
    "calibrate",
    "label",
    "train",
    "export",
    "eval",
    "simulate",
    "bench",
    "soak",
)


def _application(names: Sequence[str]) -> typer.Typer:
    application = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

    @application.callback()
    def _root() -> None:
        """Find, count and map people from a drone; tell real people from pictures with stereo."""

    for name in names:
        command = importlib.import_module(f"crowd_nodes.cli.{name}").command
        if isinstance(command, typer.Typer):
            application.add_typer(command, name=name)
        else:
            application.command(name)(command)
    return application


def _hang_up(*_: object) -> None:
    """The shell and the terminal each send one. The second must not stop the writing of the report."""
    signal.signal(signal.SIGHUP, lambda *_: None)
    raise KeyboardInterrupt


def _refuse(message: str, status: int) -> int:
    print("crowd-nodes: " + without_secrets(" ".join(message.splitlines())), file=sys.stderr)
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one subcommand and give its exit status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    # SIGTERM and SIGHUP (a closed terminal) unwind like Ctrl-C, so that files are closed and reports are written.
    # SIGINT is named too, as a job that a script starts in the background inherits it as ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # under nohup, the run goes on
        signal.signal(signal.SIGHUP, _hang_up)
    try:
        # Loading only the subcommand that was asked for keeps start-up short.
        application = _application(arguments[:1] if arguments[0] in COMMANDS else COMMANDS)
        return int(application(arguments, prog_name="crowd-nodes", standalone_mode=False) or 0)
    except InputError as error:
        return _refuse(str(error), 1)
    except OSError as error:
        return _refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    except typer.TyperException as error:
        return _refuse(error.format_message(), 2)
    except (KeyboardInterrupt, typer.Abort):
        return 130
