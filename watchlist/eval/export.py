"""Hands a run's figures to Prometheus, as a textfile or through a Pushgateway."""

import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from prometheus_client import CollectorRegistry, Gauge, push_to_gateway, write_to_textfile

from watchlist.errors import DeliveryError

Measurement = tuple[str, Mapping[str, object], float | None]
"""A metric's name, labels and value. What was not measured is None, and is left out."""


def export(
    job: str, samples: Iterable[Measurement], file: Path | None, gateway: str | None
) -> None:
    """Metrics are named `watchlist_JOB_NAME`."""
    registry = CollectorRegistry()
    gauges: dict[str, Gauge] = {}
    for name, labels, value in [*samples, ("finished_timestamp_seconds", {}, time.time())]:
        if name not in gauges:
            text = f"From the last `watchlist {job}`."
            gauges[name] = Gauge(name, text, list(labels), "watchlist", job, registry=registry)
        if value is not None:
            (gauges[name].labels(**labels) if labels else gauges[name]).set(value)
    if file:
        write_to_textfile(str(file), registry)
        file.chmod(0o644)  # The node exporter runs as another user.
    if gateway:
        try:
            push_to_gateway(gateway, f"watchlist_{job}", registry)
        except OSError as error:
            raise DeliveryError(f"the Pushgateway did not take the metrics: {error}") from None
