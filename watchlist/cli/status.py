"""`status`."""

from typing import Any

import typer

from watchlist.cli.context import open_store
from watchlist.cli.output import Json, json_lines, table
from watchlist.config import Config, load_config
from watchlist.store import alarms, daemons, entries, outbox
from watchlist.text import counted, local

app = typer.Typer()


def _facts(config: Config) -> dict[str, Any]:
    from watchlist.gallery.evm import psi
    from watchlist.store.profiles import active_profile

    store = open_store(config)
    profile = active_profile(store)
    far, listed = config.settings.far, entries.count(store)
    watched = listed - entries.ignored_count(store)
    encoder = entries.encoder(store) or profile.encoder
    threshold = psi(profile.threshold("passages", far, watched))
    return {
        "home": str(config.home),
        "config": config.file and str(config.file),
        "redis": "external" if config.settings.redis.url else "private",
        "entries": listed,
        "ignored": listed - watched,
        "list_version": store.version(),
        "far": far,
        "threshold": threshold if encoder == profile.encoder else None,
        "extrapolated": profile.extrapolates("passages", far, watched),
        "profile": {"id": profile.id, "origin": profile.origin, "encoder": profile.encoder},
        "encoder": encoder,
        "pending_alarms": alarms.pending_count(store),
        "dead_letters": outbox.dead_letter_count(store),
        "daemons": daemons.running(store),
    }


@app.command()
def status(as_json: Json = False) -> None:
    """Show the list's size, the threshold, and each running daemon and camera."""
    facts = _facts(load_config())
    if as_json:
        json_lines([facts])
        return
    basis = (
        "rests on the fitted tail, beyond the data"
        if facts["extrapolated"]
        else "rests on the data"
    )
    threshold = "none: this encoder has no profile; run `watchlist calibrate DIR`"
    if facts["threshold"] is not None:
        threshold = f"psi {facts['threshold']:.4g}, which {basis}"
    dead_letters = counted(facts["dead_letters"], "dead letter")
    rows = [
        ("Config", facts["config"] or "none; defaults apply"),
        ("State", f"{facts['home']}, {facts['redis']} Redis"),
        ("List", f"{counted(facts['entries'], 'entry')}, {facts['ignored']:,} ignored"),
        ("Target", f"{facts['far']:g} false alarms for each passing stranger"),
        ("Encoder", facts["encoder"]),
        ("Threshold", threshold),
        ("Profile", "{id}, from {origin}".format(**facts["profile"])),
        ("Alarms", f"{facts['pending_alarms']:,} to check, {dead_letters}"),
    ]
    for daemon in facts["daemons"]:
        about = "{host}, pid {pid}, {backend}, target {far:g}".format(**daemon)
        rows.append(("Daemon", f"{about}, since {local(daemon['started'])}"))
        rows.append(("", "review page {review}, metrics {metrics}".format(**daemon)))
        for camera in daemon["cameras"]:
            rows.append(("", "camera {name}: {state} {problem}".format(**camera)))
        rows += [("", f"receiver {name}: {n} waiting") for name, n in daemon["backlog"].items()]
    table([], rows if facts["daemons"] else [*rows, ("Daemon", "not running")])
