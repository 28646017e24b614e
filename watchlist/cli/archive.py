"""`export` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from watchlist.cli.context import author, open_store
from watchlist.cli.output import say
from watchlist.errors import DataError
from watchlist.store import entries
from watchlist.text import counted

app = typer.Typer()

Zip = Annotated[Path, typer.Argument(metavar="FILE.zip", readable=False)]


@app.command()
def export(
    file: Zip,
    person: Annotated[str | None, typer.Option(help="Only what is held about them.")] = None,
) -> None:
    """Write the list, alarms, audit log, logins and profiles to a new ZIP file."""
    from watchlist.store import archive

    if file.exists():
        raise DataError(f"{file} exists already")
    store = open_store()
    archive.export(store, file, author(), None if person is None else entries.find(store, person))
    say(f"Wrote {file}.")


@app.command()
def restore(file: Zip) -> None:
    """Add what an export holds and this store lacks. Safe to repeat."""
    from watchlist.store import archive

    restored = archive.restore(open_store(), file, author())
    say(f"Restored {counted(restored, 'entry')}.")
