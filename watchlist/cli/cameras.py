"""`cameras`."""

from typing import Annotated

import typer

from watchlist.cli.context import author, open_store
from watchlist.cli.output import Json, json_lines, say, table
from watchlist.config import load_config
from watchlist.store import daemons
from watchlist.text import local

app = typer.Typer(
    name="cameras", help="See which cameras are watched, and retire old ones.", no_args_is_help=True
)


@app.command("list")
def list_(as_json: Json = False) -> None:
    """Show each camera's state, whichever daemon has it."""
    config = load_config()
    cameras = daemons.cameras(open_store(config), config.settings.live_cameras)
    if as_json:
        json_lines(camera.public() for camera in cameras)
    else:
        rows = ((c.name, c.state, local(c.since), c.problem) for c in cameras)
        table(["camera", "state", "since", "problem"], rows, "no camera has been watched yet")


@app.command()
def retire(
    name: Annotated[str, typer.Argument(metavar="NAME", help="As `cameras list` shows it.")],
) -> None:
    """Stop reporting a camera that is gone for good as unwatched."""
    daemons.retire(open_store(write=True), name, author())
    say(f"Retired {name}")
