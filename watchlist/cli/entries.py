"""`list`, `show`, `edit`, `renew`, `remove` and `purge`."""

from dataclasses import fields
from typing import Annotated

import typer

from watchlist.cli import importing
from watchlist.cli.context import Person, author, open_store
from watchlist.cli.enrol import EXPIRES_HELP, Expires, Lists, confirm, until
from watchlist.cli.output import Csv, Json, csv_rows, json_lines, note, say, table
from watchlist.config import load_config
from watchlist.enrol.dates import DEFAULT_EXPIRY, parse_expiry
from watchlist.enrol.request import details
from watchlist.store import entries, erasure
from watchlist.store.records import NEVER, Entry
from watchlist.text import counted, local

app = typer.Typer()
app.add_typer(importing.app)


def _lists(entry: Entry) -> str:
    return "(ignored)" if entry.ignore else ", ".join(entry.lists)


def _expiry(entry: Entry) -> str:
    return "never" if entry.expires >= NEVER else local(entry.expires)


@app.command("list")
def list_(
    text: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WORD]...", help="Only those whose name, ref or reason has these."),
    ] = None,
    on: Annotated[
        str | None, typer.Option("--list", metavar="LIST", help="Only this named list.")
    ] = None,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Show who is listed, or search for someone."""
    store = open_store()
    if on is not None:
        (on,) = entries.known_lists(store, [on], entries.watched_lists(load_config()))
    found, _ = entries.search(store, " ".join(text or ()), count=entries.count(store), on=on)
    if as_json:
        json_lines(entry.public() for entry in found)
    elif as_csv:
        csv_rows([field.name for field in fields(Entry)], (entry.public() for entry in found))
    else:
        table(
            ["name", "id", "ref", "lists", "photos", "expires", "reason"],
            (
                (e.name, e.id, e.ref or "-", _lists(e), len(e.photos), _expiry(e)[:10], e.reason)
                for e in found
            ),
            "Nobody matches." if text or on else "Nobody is listed.",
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
        "Ref": entry.ref or "-",
        "Reason": entry.reason,
        "Lists": _lists(entry),
        "Added": f"{local(entry.added)} by {entry.author}",
        "Expires": _expiry(entry),
        "Photos": " ".join(entry.photos),
    }
    table([], rows.items())


@app.command()
def edit(
    name: Person,
    new_name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="A new name.")
    ] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="A new reason.")] = None,
    expires: Annotated[str | None, typer.Option(metavar="WHEN", help=EXPIRES_HELP)] = None,
    ref: Annotated[
        str | None, typer.Option(metavar="KEY", help="Your own key for them, or '' for none.")
    ] = None,
    lists: Lists = None,
    ignore: Annotated[
        bool | None, typer.Option("--ignore/--watch", help="Never alarm, or alarm again.")
    ] = None,
) -> None:
    """Change an entry's details."""
    store = open_store(write=True)
    if not (changes := details(new_name, reason, expires, lists, ignore, ref)):
        raise typer.BadParameter(
            "give --name, --reason, --expires, --ref, --list, --ignore or --watch"
        )
    old = entries.find(store, name)
    new = entries.edit(store, old.id, changes, author())
    say(f"{new.name} has those details already." if new == old else f"Changed {new.name}.")


@app.command()
def renew(name: Person, expires: Expires = DEFAULT_EXPIRY) -> None:
    """Keep an entry for longer, counted from now. It is never shortened."""
    store = open_store(write=True)
    asked = parse_expiry(expires)
    entry = entries.renew(store, entries.find(store, name).id, asked, author())
    say(f"{entry.name} is listed {until(entry.expires)}.")
    if entry.expires > asked:
        note("That is longer already, so nothing changed. `edit --expires` can shorten it.")


@app.command()
def remove(
    name: Person,
    reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Why, for the audit log, which is kept.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Erase a person: name, photos, template and alarm images."""
    store = open_store(write=True)
    entry = entries.find(store, name)
    if not yes:
        confirm(f"Erase {entry.name} for good?")
    erasure.remove(store, entry.id, author(), reason)
    say(f"Erased {entry.name}.")


@app.command()
def purge(
    trust_clock: Annotated[
        bool,
        typer.Option(
            "--trust-clock", help="Erase by the clock as it is now, though it has just leapt."
        ),
    ] = False,
) -> None:
    """Erase expired entries, and alarm data past its retention."""
    store = open_store()
    if trust_clock:
        store.clock.trust()
    elif store.clock.read().ahead > 0:
        note("The clock has leapt ahead. Erasure follows in an hour, or now with --trust-clock.")
    purged = erasure.catch_up(store)
    listed, faces = (counted(purged.entries, "entry"), counted(purged.faces, "alarm image"))
    say(f"Erased {listed}, {faces} and {counted(purged.alarms, 'alarm')}.")
