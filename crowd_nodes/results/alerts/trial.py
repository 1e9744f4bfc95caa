"""The test alert."""

from __future__ import annotations

import contextlib

import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.images import encode_image
from crowd_nodes.results.alerts.alert import TEST, Alert
from crowd_nodes.results.alerts.services import open_services
from crowd_nodes.results.draw.crowd import draw_banner


def send_test_alert(given: str) -> dict[str, str]:
    """By each service's name, why it failed, or ""."""
    if not (services := open_services(given)):
        raise InputError("alerts: give a file or a URL")
    draw_banner(canvas := np.full((120, 480, 3), 200, np.uint8), "A real alert has the camera's picture.", (30, 30, 30))
    alert, outcomes = Alert(TEST, reason="This is only a test. Nobody needs to act."), {}
    for service in services:
        with contextlib.closing(service):
            outcomes[service.name] = service.send([alert], encode_image(canvas)).failure
    return outcomes
