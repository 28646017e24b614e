"""`doctor`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watchlist.cli.context import list_embedder, load_encoder
from watchlist.cli.output import Json, json_lines, table
from watchlist.config import Config
from watchlist.errors import WatchlistError
from watchlist.store.store import Store, Unavailable

if TYPE_CHECKING:
    from watchlist.vision.encoder import Encoder

app = typer.Typer()


def _encoder(config: Config) -> "Encoder":
    """With no store, which is a finding of its own, cameras are checked with the default."""
    from watchlist.vision.models.catalogue import SFACE

    embedder = SFACE
    with suppress(WatchlistError, Unavailable, OSError):
        embedder = list_embedder(Store(config, timeout_s=5))
    return load_encoder(config, embedder)


@app.command()
def doctor(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE",
            help="Video files, URLs, /dev/video0, or names from the config file.",
            show_default="every camera in the config file",
        ),
    ] = None,
    seconds: Annotated[
        float, typer.Option(min=1, metavar="N", help="How long to watch each camera.")
    ] = 15,
    snapshot: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Save a blurred picture from each camera, with its ignore zones drawn.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Check the config, models, Redis and cameras, and whether faces are large enough."""
    from watchlist.daemon.doctor import examine

    findings = list(examine(_encoder, sources or [], seconds, snapshot))
    if as_json:
        json_lines(map(vars, findings))
    else:
        table([], ((finding.verdict, finding.subject, finding.detail) for finding in findings))
    raise typer.Exit(any(finding.verdict == "failed" for finding in findings))
