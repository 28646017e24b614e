"""The metrics that describe the whole site, as the store knows it."""

from watchlist.daemon.metrics import Metrics
from watchlist.store import alarms, daemons, outbox
from watchlist.store.store import Store


def read_site(store: Store, metrics: Metrics) -> None:
    """Bring those up to date that cost little."""
    metrics.store_loss.set(store.loss() is not None)
    metrics.pending.set(alarms.pending_count(store))
    metrics.dead_letters.set(outbox.dead_letter_count(store))
    metrics.unwatched.set(sum(camera.state == "unwatched" for camera in daemons.cameras(store)))
