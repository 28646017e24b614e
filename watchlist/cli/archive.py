"""`export`, `restore` and `accept-loss`."""

from pathlib import Path
from typing import Annotated

import typer

from watchlist.cli.context import author, open_store
from watchlist.cli.output import note, say
from watchlist.config import load_config
from watchlist.errors import DataError
from watchlist.store.store import Store
from watchlist.text import counted

app = typer.Typer()


@app.command()
def export(
    file: Annotated[Path, typer.Argument(metavar="FILE.zip", readable=False, help="A new file.")],
    person: Annotated[
        str | None,
        typer.Option(
            metavar="WHO",
            help="Only what is held about this name, id or ref, with a page that they can read.",
        ),
    ] = None,
) -> None:
    """Back up the list, alarms, audit log, logins and profiles, or answer an access request."""
    from watchlist.store import access, archive

    if file.exists():
        raise DataError(f"{file} exists already")
    store = open_store(write=True)
    if person is None:
        archive.export(store, file, author())
        say(f"Wrote {file}.")
        return
    from watchlist.web.access_request import access_page

    dossier = access.dossier(store, person)
    archive.export_person(store, file, author(), dossier, access_page(dossier, store.retention))
    say(f"Wrote {file}.")
    note("The page for them to read is index.html, inside it.")


@app.command()
def restore(
    file: Annotated[
        Path, typer.Argument(metavar="FILE.zip", readable=False, help="What `export` wrote.")
    ],
) -> None:
    """Add what an export holds and this store lacks. What was removed since stays removed."""
    from watchlist.store import archive

    done = archive.restore(Store(load_config()), file, author())
    say(f"Restored {counted(done.entries, 'entry')}.")
    if removed := [counted(number, noun) for noun, number in done.removed.items() if number]:
        say(f"Left out, as removed since the export: {', '.join(removed)}.")
    if done.expired:
        say(f"Left out, as expired: {counted(done.expired, 'entry')}.")
    if done.listed_again:
        say(f"Left out, as listed again since the export: {counted(done.listed_again, 'entry')}.")
    if done.lost_records:
        note(
            f"warning: {counted(done.lost_records, 'audit record')} came after this export and "
            "cannot be brought back. Removals still hold; make any other changes again."
        )


@app.command("accept-loss")
def accept_loss() -> None:
    """After Redis has lost data and there is no export to restore, go on with what is left."""
    from watchlist.store import entries, recovery

    store = Store(load_config())
    recovery.accept_loss(store, author())
    say(f"Going on with {counted(entries.count(store), 'entry')}.")
