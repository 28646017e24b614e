"""`trial`."""

import os
import signal
from pathlib import Path
from typing import Annotated

import typer

from watchlist.cli.context import BackendChoice, Far, author, fraction, load_encoder, open_store
from watchlist.cli.output import Json, json_lines, note, say, table
from watchlist.config import load_config

app = typer.Typer()


def _share(text: str) -> float:
    share = fraction(text)
    if not 0 <= share <= 1:
        raise typer.BadParameter("give a share from 0 to 1, such as 0.9 or 90%")
    return round(share, 9)


def _writable(path: Path | None) -> Path | None:
    """A walk cannot be repeated just because its report had nowhere to go."""
    if path and (path.is_dir() or not os.access(path.parent, os.W_OK)):
        raise typer.BadParameter(f"{path} cannot be written")
    # `--html *.mp4` takes the first recording for the report.
    if path and path.is_file() and path.suffix.lower() not in (".html", ".htm"):
        raise typer.BadParameter(f"{path} exists, and is no page; choose another name")
    return path


@app.command()
def trial(
    expect: Annotated[
        list[str],
        typer.Option(metavar="PERSON", help="A listed volunteer's name, id or ref. Repeat it."),
    ],
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE",
            help="Video files, URLs, or camera names from the config file.",
            show_default="every camera in the config file",
        ),
    ] = None,
    seconds: Annotated[
        float | None,
        typer.Option(
            min=1,
            max=86400,
            metavar="SECONDS",
            help="How long to watch.",
            show_default="60 for a camera, and all of a file",
        ),
    ] = None,
    require: Annotated[
        float,
        typer.Option(parser=_share, metavar="SHARE", help="Exit 1 if a smaller share is found."),
    ] = "100%",  # type: ignore[assignment]
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", callback=_writable, help="Write a page to print and sign."),
    ] = None,
    far: Far = None,
    backend: BackendChoice = None,
    as_json: Json = False,
) -> None:
    """Test whether the cameras find listed volunteers who walk past. No alarm is kept or sent."""
    from watchlist.daemon.plan import plan_cameras
    from watchlist.daemon.trial import LIVE_SECONDS, Trial, volunteers
    from watchlist.eval import trial_page

    config = load_config(far=far, backend=backend)
    plans = plan_cameras(config.settings, sources or ())
    store = open_store(config, write=True)
    expected = volunteers(store, expect)
    walk = Trial(store, config.settings, load_encoder(config), plans, expected)
    signal.signal(signal.SIGINT, lambda *_: walk.stop())
    if any(plan.source.live for plan in plans):
        note(f"Watching for {seconds or LIVE_SECONDS:g} s: walk past now. Ctrl-C ends it early.")
    result = walk.run(seconds, require, author())
    if as_json:
        json_lines([result])
    else:
        for headings, rows in (trial_page.people(result), trial_page.cameras(result)):
            table(headings, rows)
            say("")
        for cause, change in trial_page.advice(result).items():
            say(f"{cause}: {change}")
        say(trial_page.verdict(result))
    if html:
        trial_page.document(result).save(html)
    raise typer.Exit(not result["passed"])
