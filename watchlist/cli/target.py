"""`target`."""

from dataclasses import asdict
from typing import Annotated

import typer

from watchlist.cli.context import open_store
from watchlist.cli.output import Json, json_lines, note, table
from watchlist.config import load_config
from watchlist.store import entries
from watchlist.text import counted, percent

app = typer.Typer()


@app.command()
def target(
    footfall: Annotated[
        int, typer.Option(metavar="N", min=1, help="Passages a day, over all cameras.")
    ],
    listed: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="People watched for.", show_default="those listed"),
    ] = None,
    face_px: Annotated[
        int, typer.Option(metavar="PX", min=16, help="How wide faces get; `doctor` measures it.")
    ] = 48,
    as_json: Json = False,
) -> None:
    """Compare targets: false alarms a day, against the share of listed people found."""
    from watchlist.gallery.forecast import forecasts
    from watchlist.recognition.views import RULE
    from watchlist.store.profiles import active_profile, check_profile

    config = load_config()
    store, far = open_store(config), config.settings.far
    profile = active_profile(store)
    check_profile(profile, entries.encoder(store) or profile.encoder, RULE)
    listed = listed or max(entries.watched_count(store), 1)
    rows = forecasts(profile, footfall, listed, face_px, also=far)
    if as_json:
        facts = {"footfall": footfall, "listed": listed, "face_px": face_px, "profile": profile.id}
        json_lines([facts | {"targets": list(map(asdict, rows))}])
        return
    table(
        ["target (far)", "false alarms a day, at most", "listed people found", ""],
        (
            (
                f"{row.target:g}",
                f"{row.false_alarms_a_day:,.{2 if row.false_alarms_a_day < 1 else 1}f}",
                percent(row.found, 0),
                "in use" if row.target == far else "",
            )
            for row in rows
        ),
    )
    if not profile.found:
        note("This profile's people had one photo each, so it cannot say how many are found.")
    elif face_px < min(profile.found):
        note(
            f"The share found is measured from {min(profile.found)} px up. Move the camera closer."
        )
    else:
        note(
            f"For {counted(listed, 'entry')} with one photo each, and faces of {face_px} px. The "
            "share found is from simulated passages; `watchlist trial` measures your cameras."
        )
