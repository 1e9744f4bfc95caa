"""Flight logs. Their times count from the log's start, and their clocks are in UTC."""

from __future__ import annotations

import contextlib
import dataclasses
import io
from pathlib import Path

import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.flight.logs.ardupilot import read_dataflash, read_tlog
from crowd_nodes.media.flight.logs.dji_csv import read_dji_csv
from crowd_nodes.media.flight.logs.px4 import read_ulog
from crowd_nodes.media.flight.takeoff import lift_off
from crowd_nodes.media.flight.telemetry import MAX_BYTES, MAX_LOG_BYTES, Telemetry, check_size

_READERS = {".ulg": read_ulog, ".bin": read_dataflash, ".tlog": read_tlog, ".csv": read_dji_csv}
LOG_SUFFIXES = tuple(_READERS)


def read_log(path: Path) -> Telemetry:
    suffix = path.suffix.lower()
    check_size(path, MAX_BYTES if suffix == ".csv" else MAX_LOG_BYTES)
    remarks = io.StringIO()
    try:
        # The autopilots' libraries print a line for each damaged byte, and fail with errors of every kind.
        with contextlib.redirect_stdout(remarks), contextlib.redirect_stderr(remarks), np.errstate(all="ignore"):
            log = _READERS[suffix](path)
    except (InputError, PermissionError):
        raise
    except Exception as error:
        raise InputError(f"{path}: not a {suffix} flight log that can be read ({error!r:.80})") from None
    return dataclasses.replace(log, takeoff=lift_off(log.latitude_deg, log.longitude_deg, log.height_m))
