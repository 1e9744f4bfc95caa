"""The log of alerts: one JSON object a line, appended and flushed to the disk."""

from __future__ import annotations

import contextlib
import json
import os
import threading
from pathlib import Path
from typing import Any

_READ_BYTES = 4_000_000


class AlertLog:
    """Making one raises OSError if the file cannot be written. A later failure is kept in `problem`."""

    def __init__(self, path: Path) -> None:
        self.path, self.problem = path, ""
        self._lock = threading.Lock()
        self._unwritten = b""
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("ab").close()

    def append(self, event: str, **fields: Any) -> None:
        with self._lock:
            line = json.dumps({"event": event, **fields}, ensure_ascii=False).encode(errors="replace")
            self._unwritten = (self._unwritten + line + b"\n")[-_READ_BYTES:]
            try:
                with self.path.open("a+b") as file:
                    # A power cut or a full disk may have left half a line.
                    file.seek(max(file.tell() - 1, 0))
                    file.write(self._unwritten if file.read(1) in (b"", b"\n") else b"\n" + self._unwritten)
                    file.flush()
                    os.fsync(file.fileno())
                self._unwritten, self.problem = b"", ""
            except OSError as error:
                self.problem = f"the log {self.path} cannot be written: {error.strerror}"

    def recent(self) -> list[dict[str, Any]]:
        """The whole records near the end of the file."""
        with self.path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _READ_BYTES, 0))
            lines = file.read(_READ_BYTES).splitlines()
        records = []
        for line in lines:
            with contextlib.suppress(ValueError):
                records.append(json.loads(line))
        return [record for record in records if isinstance(record, dict)]
