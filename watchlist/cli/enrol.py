"""`add`, `import` and `photos`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watchlist.cli.context import Person, author, load_encoder, open_store
from watchlist.cli.output import complain, note, say
from watchlist.config import load_config
from watchlist.enrol.dates import DEFAULT_EXPIRY, DateOrder, parse_expiry
from watchlist.enrol.request import Picture, Request, face_choice, label, list_names
from watchlist.errors import EntryError
from watchlist.store import entries
from watchlist.store.store import Store
from watchlist.text import counted, local

if TYPE_CHECKING:
    from watchlist.enrol.enroller import Enroller

app = typer.Typer()
photos_app = typer.Typer(help="Add or remove a listed person's photos.", no_args_is_help=True)
app.add_typer(photos_app, name="photos")

Photos = Annotated[list[Path], typer.Argument(metavar="PHOTO", readable=False)]
Expires = Annotated[str, typer.Option(help="When the entry is erased: a date, or a span as 90d.")]
Face = Annotated[
    str | None,
    typer.Option(help="The face meant in a group photo: centre, largest, or N from the left."),
]
Lists = Annotated[
    list[str] | None, typer.Option("--list", help="A named list to be on; may be repeated.")
]
Ignore = Annotated[bool, typer.Option("--ignore", help="Someone, such as staff, who never alarms.")]
LookAlike = Annotated[
    bool, typer.Option("--look-alike", help="Enrol although they resemble someone listed.")
]


def _enroller(store: Store, dry_run: bool = False) -> "Enroller":
    from watchlist.enrol.enroller import Enroller

    return Enroller(store, load_encoder(load_config()), author(), dry_run)


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="In quotes, if it has a space.")],
    photos: Photos,
    reason: Annotated[str, typer.Option(help="Why this person is listed.")],
    expires: Expires = DEFAULT_EXPIRY,
    face: Face = None,
    lists: Lists = None,
    ignore: Ignore = False,
    look_alike: LookAlike = False,
) -> None:
    """Put a person on the list, from one or more photos."""
    pictures = [Picture(path, face_choice(face)) for path in photos]
    details = label("reason", reason), parse_expiry(expires), list_names(lists), ignore
    request = Request(label("name", name), *details, pictures)
    store = open_store()
    enroller = _enroller(store)
    entry = enroller.add(request, look_alike)
    say(f"Added {entry.name} ({entry.id}) until {local(entry.expires)}.")
    if len(entries.named(store, entry.name)) > 1:
        note("Someone with a different face has this name too, so commands need the id.")


@app.command("import")
def import_(
    source: Annotated[Path, typer.Argument(metavar="DIR_OR_CSV", readable=False)],
    reason: Annotated[str, typer.Option(help="Why they are listed, unless the CSV says.")] = "",
    expires: Expires = DEFAULT_EXPIRY,
    face: Face = None,
    lists: Lists = None,
    ignore: Ignore = False,
    look_alike: LookAlike = False,
    dates: Annotated[DateOrder | None, typer.Option(help="How to read 01/02/2030.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check, and change nothing.")] = False,
) -> None:
    """Enrol many people, from DIR/Name/*.jpg or a CSV file. Safe to repeat."""
    from watchlist.enrol.sources import from_csv, from_folder
    from watchlist.progress import each

    if source.is_dir() and not reason:
        raise typer.BadParameter("a folder's people need one", param_hint="--reason")
    details = reason and label("reason", reason), parse_expiry(expires), list_names(lists), ignore
    defaults = Request("", *details, [])
    if source.is_dir():
        batch = from_folder(source, defaults, face_choice(face))
    else:
        batch = from_csv(source, defaults, face_choice(face), dates)
    # A mistyped list is one that no camera watches, so show which ones the file names.
    if len(named := Counter(name for r in batch.requests for name in r.lists)) > 1:
        note("Lists: " + ", ".join(f"'{name}' ({count})" for name, count in sorted(named.items())))
    for line in batch.notes:
        note(line)
    for line in batch.problems:
        complain(line)

    enroller, counts = _enroller(open_store(), dry_run), Counter(problems=len(batch.problems))
    ready = each(lambda r: enroller.prepare(r.name, r.pictures), batch.requests, "Importing")
    for request, prepared in zip(batch.requests, ready, strict=True):
        try:
            action = enroller.merge(request, prepared, look_alike)
        except EntryError as error:
            action = "refused"
            prepared.problems.append(str(error))
        counts.update({action: 1, "problems": len(prepared.problems)})
        for line in prepared.problems:
            complain(line)
        if dry_run and action == "added":
            kind = "ignored" if request.ignore else f"on {', '.join(request.lists)}"
            until = local(request.expires)[:10]
            say(f"Would add {request.name}, {kind}, until {until}: {request.reason}")
    say(
        f"{'Dry run: ' * dry_run}{counts['added']} added, {counts['extended']} given new photos, "
        f"{counts['unchanged']} already listed, {counted(counts['problems'], 'problem')}."
    )
    raise typer.Exit(bool(counts["problems"]))


@photos_app.command("add")
def add_photos(name: Person, photos: Photos, face: Face = None) -> None:
    """Add photos of someone listed."""
    pictures = [Picture(path, face_choice(face)) for path in photos]
    store = open_store()
    entry = entries.find(store, name)
    entry = _enroller(store).add_photos(entry, pictures)
    say(f"{entry.name} has {counted(len(entry.photos), 'photo')}.")


@photos_app.command("remove")
def remove_photo(
    name: Person, photo_id: Annotated[str, typer.Argument(help="As `show` lists it.")]
) -> None:
    """Erase one photo of someone listed."""
    store = open_store()
    entry = entries.find(store, name)
    entry = _enroller(store).remove_photo(entry, photo_id)
    say(f"{entry.name} has {counted(len(entry.photos), 'photo')}.")
