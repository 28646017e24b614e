"""How an installation stands, read from the store alone."""

from typing import Any

from watchlist.config import Config
from watchlist.store import alarms, daemons, entries, outbox
from watchlist.store.store import Store

UNCHECKED_GROUPS = (
    "unchecked across groups of people, so other kinds of people may raise more false alarms than "
    "the target; run `watchlist profile rollback`, or calibrate with --groups"
)


def overview(config: Config, store: Store) -> dict[str, Any]:
    """The line that `status --json` prints. It is `healthy` if no camera or data is missed."""
    from watchlist.gallery.evm import psi
    from watchlist.store.profiles import active_profile

    profile = active_profile(store)
    far, listed = config.settings.far, entries.count(store)
    watched = listed - entries.ignored_count(store)
    encoder = entries.encoder(store) or profile.encoder
    threshold = psi(profile.threshold("passages", far, watched))
    cameras, loss = daemons.cameras(store, config.settings.live_cameras), store.loss()
    running = daemons.running(store)
    ready = not any(daemon.get("problems") for daemon in running)
    return {
        "healthy": not loss and ready and all(camera.watched for camera in cameras),
        "home": str(config.home),
        "config": config.file and str(config.file),
        "redis": "external" if config.settings.redis.url else "private",
        "entries": listed,
        "ignored": listed - watched,
        "list_version": store.version(),
        "far": far,
        "threshold": threshold if encoder == profile.encoder else None,
        "extrapolated": profile.extrapolates("passages", far, watched),
        "profile": {key: getattr(profile, key) for key in ("id", "origin", "encoder", "groups")},
        "encoder": encoder,
        "pending_alarms": alarms.pending_count(store),
        "dead_letters": outbox.dead_letter_count(store),
        "daemons": running,
        "cameras": [camera.public() for camera in cameras],
        "loss": loss,
        "warnings": [
            *store_warnings(store),
            *(
                f"a camera watches the list {name}, and nobody is on it"
                for name in entries.empty_lists(store, config)
            ),
        ],
    }


def store_warnings(store: Store) -> list[str]:
    """What someone should look at, though it stops nothing."""
    warnings = [f"{path} is damaged, and was set aside" for path in store.spool.damaged()]
    if (ahead_s := store.clock.read().ahead) > 0:
        warnings.append(f"the clock has leapt ahead by {ahead_s / 3600:,.1f} hours")
    return warnings
