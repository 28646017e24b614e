"""`demo`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from watchlist.cli.context import model_files
from watchlist.cli.output import Json, note
from watchlist.config import load_config

app = typer.Typer()


@app.command()
def demo(
    annotate: Annotated[
        Path | None, typer.Option(metavar="OUT.mp4", help="Keep a video of the result.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Enrol a public-domain portrait in a throw-away list, and watch a generated clip."""
    from watchlist.eval.portraits import film_walk, portrait
    from watchlist.vision.models.catalogue import MODELS

    listed, files = portrait("Grace Hopper"), model_files(load_config())
    files.fetch(MODELS)
    with tempfile.TemporaryDirectory(prefix="watchlist-demo-") as home:
        ours = {
            "WATCHLIST_HOME": home,
            "WATCHLIST_MODELS": str(files.folder),
            "WATCHLIST_CONFIG": "",
        }

        def watchlist(*words: object, result: bool) -> None:
            command = [sys.executable, "-m", "watchlist", *map(str, words)]
            output = None if result else sys.stderr
            if status := subprocess.call(command, env=os.environ | ours, stdout=output):
                raise typer.Exit(status)

        clip = Path(home) / "demo.mp4"
        film_walk(["Eileen Collins", "Grace Hopper"], clip)
        note("1. Listing Grace Hopper, from her official portrait.")
        watchlist("add", "Grace Hopper", listed, "--reason", "Demonstration", result=False)
        note("2. Watching a clip in which a stranger walks by, and then she does.")
        options = ["--json"] * as_json + ["--annotate", annotate] * bool(annotate)
        watchlist("run", clip, *options, result=True)
    note("3. The demo's list is gone. To start your own: watchlist add NAME PHOTO --reason TEXT")
