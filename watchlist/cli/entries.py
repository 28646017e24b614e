"""`list`, `show`, `edit`, `renew`, `remove` and `purge`."""

import sys
from dataclasses import fields
from typing import Annotated

import typer

from watchlist.cli.context import Person, author, open_store
from watchlist.cli.enrol import Expires, Lists
from watchlist.cli.output import Csv, Json, csv_rows, json_lines, say, table
from watchlist.config import load_config
from watchlist.enrol.dates import DEFAULT_EXPIRY, parse_expiry
from watchlist.enrol.request import label, list_names
from watchlist.store import entries, erasure
from watchlist.store.records import Entry
from watchlist.store.store import Store
from watchlist.text import counted, local

app = typer.Typer()


def _lists(entry: Entry) -> str:
    return "(ignored)" if entry.ignore else ", ".join(entry.lists)


@app.command("list")
def list_(
    on: Annotated[str | None, typer.Option("--list", help="Only this named list.")] = None,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Show who is listed."""
    wanted = list_names([on])[0] if on else None
    found = (e for e in entries.starting_with(open_store()) if not wanted or wanted in e.lists)
    if as_json:
        json_lines(entry.public() for entry in found)
    elif as_csv:
        csv_rows([field.name for field in fields(Entry)], (entry.public() for entry in found))
    else:
        table(
            ["name", "id", "lists", "photos", "expires", "reason"],
            (
                (e.name, e.id, _lists(e), len(e.photos), local(e.expires)[:10], e.reason)
                for e in found
            ),
            "Nobody is listed.",
        )


@app.command()
def show(name: Person, as_json: Json = False) -> None:
    """Show one entry."""
    entry = entries.find(open_store(), name)
    if as_json:
        json_lines([entry.public()])
        return
    rows = {
        "Name": entry.name,
        "Id": entry.id,
        "Reason": entry.reason,
        "Lists": _lists(entry),
        "Added": f"{local(entry.added)} by {entry.author}",
        "Expires": local(entry.expires),
        "Photos": " ".join(entry.photos),
    }
    table([], rows.items())


@app.command()
def edit(
    name: Person,
    new_name: Annotated[str | None, typer.Option("--name", help="A new name.")] = None,
    reason: Annotated[str | None, typer.Option(help="A new reason.")] = None,
    expires: Annotated[str | None, typer.Option(help="A new expiry.")] = None,
    lists: Lists = None,
    ignore: Annotated[
        bool | None, typer.Option("--ignore/--watch", help="Never alarm, or alarm again.")
    ] = None,
) -> None:
    """Change an entry's details."""
    asked = {
        "name": None if new_name is None else label("name", new_name),
        "reason": None if reason is None else label("reason", reason),
        "expires": None if expires is None else parse_expiry(expires),
        "lists": list_names(lists) if lists else None,
        "ignore": ignore,
    }
    if not (changes := {key: value for key, value in asked.items() if value is not None}):
        raise typer.BadParameter("give --name, --reason, --expires, --list, --ignore or --watch")
    store = open_store()
    say(f"Changed {entries.edit(store, entries.find(store, name).id, changes, author()).name}.")


@app.command()
def renew(name: Person, expires: Expires = DEFAULT_EXPIRY) -> None:
    """Keep an entry for longer, counted from now."""
    store, until = open_store(), parse_expiry(expires)
    entry = entries.renew(store, entries.find(store, name).id, until, author())
    say(f"{entry.name} is listed until {local(entry.expires)}.")


@app.command()
def remove(
    name: Person, yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False
) -> None:
    """Erase a person: name, photos, template and alarm images."""
    store = open_store()
    entry = entries.find(store, name)
    if not yes:
        if not sys.stdin.isatty():
            raise typer.BadParameter("needed when there is no terminal to ask", param_hint="--yes")
        typer.confirm(f"Erase {entry.name} for good?", abort=True, err=True)
    erasure.remove(store, entry.id, author())
    say(f"Erased {entry.name}.")


@app.command()
def purge() -> None:
    """Erase expired entries, and alarm data past its retention."""
    purged = erasure.purge(Store(load_config()))
    listed, faces = (counted(purged.entries, "entry"), counted(purged.faces, "alarm image"))
    say(f"Erased {listed}, {faces} and {counted(purged.alarms, 'alarm')}.")
