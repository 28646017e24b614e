"""The metrics that describe the whole site, as the store knows it."""

import math

from watchlist.daemon.metrics import Metrics
from watchlist.store import alarms, daemons, outbox
from watchlist.store.store import Store

_RATE_DAYS = 7  # A day has too few passages to show a rate of 0.1%, and a month hides a change.


def read_site(store: Store, metrics: Metrics) -> None:
    """Bring those up to date that cost little."""
    metrics.store_loss.set(store.loss() is not None)
    metrics.pending.set(alarms.pending_count(store))
    metrics.dead_letters.set(outbox.dead_letter_count(store))
    metrics.unwatched.set(sum(camera.state == "unwatched" for camera in daemons.cameras(store)))


def read_false_alarms(store: Store, metrics: Metrics) -> None:
    """Work out the rate of rejected alarms. It is NaN while nobody has passed."""
    from watchlist.store.period import Period
    from watchlist.store.report import Report

    report = Report(store, Period.chosen(days=_RATE_DAYS))
    rate = report.rate
    metrics.realised_far.set(math.nan if rate.rate is None else rate.rate)
    metrics.realised_far_low.set(math.nan if rate.low is None else rate.low)
    report.changes()  # Reads new audit records into the cache, so that the report page is quick.
