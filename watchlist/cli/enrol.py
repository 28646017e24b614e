"""`add` and `photos`, and the options that other commands about the list share."""

import mimetypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watchlist.cli.context import Person, author, load_encoder, open_store
from watchlist.cli.output import note, say
from watchlist.config import load_config
from watchlist.enrol import refusals
from watchlist.enrol.dates import DEFAULT_EXPIRY
from watchlist.enrol.request import Picture, details, face_choice, new_request
from watchlist.errors import PhotoError, WatchlistError
from watchlist.store import entries
from watchlist.store.records import NEVER
from watchlist.store.store import Store
from watchlist.text import counted, local

if TYPE_CHECKING:
    from watchlist.enrol.enroller import Enroller

app = typer.Typer()
photos_app = typer.Typer(help="Add or remove a listed person's photos.", no_args_is_help=True)
app.add_typer(photos_app, name="photos")

EXPIRES_HELP = "When the entry is erased: a date, a span such as 90d, or never."
Photos = Annotated[
    list[Path],
    typer.Argument(metavar="PHOTO...", readable=False, help="Photos, or with --at, a video."),
]
Expires = Annotated[str, typer.Option(metavar="WHEN", help=EXPIRES_HELP)]
Face = Annotated[
    str | None,
    typer.Option(
        metavar="WHICH", help="The face meant among several: centre, largest, or N from the left."
    ),
]
At = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="When the person is in the video, as 12.5 or 1:05."),
]
Lists = Annotated[
    list[str] | None,
    typer.Option("--list", metavar="LIST", help="A named list to be on; may be repeated."),
]
Ignore = Annotated[bool, typer.Option("--ignore", help="Someone, such as staff, who never alarms.")]
LookAlike = Annotated[
    bool, typer.Option("--look-alike", help="Enrol although they resemble someone listed.")
]

_ADVICE: dict[type, str] = {
    refusals.SeveralFacesError: ", with --face; `watchlist photos preview` numbers them",
    refusals.LookAlikeError: "; if they are different people, use --look-alike",
    refusals.AlreadyListedError: "; `photos add` gives them more photos",
    refusals.DateOrderError: ", or import with --dates",
}


def advised(error: WatchlistError) -> str:
    """The error, and the option that gets past it if there is one."""
    return f"{error}{_ADVICE.get(type(error), '')}"


def until(expires: float, day_only: bool = False) -> str:
    """Such as "until 2030-06-30"."""
    if expires >= NEVER:
        return "with no expiry"
    return f"until {local(expires)[:10] if day_only else local(expires)}"


def confirm(question: str) -> None:
    """Go on only if someone at a terminal says yes."""
    if not sys.stdin.isatty():
        raise typer.BadParameter("needed when there is no terminal to ask", param_hint="--yes")
    typer.confirm(question, abort=True, err=True)


@contextmanager
def _advising() -> Iterator[None]:
    try:
        yield
    except WatchlistError as error:
        raise WatchlistError(advised(error)) from None


def _enroller(store: Store) -> "Enroller":
    from watchlist.enrol.enroller import Enroller

    return Enroller(store, load_encoder(load_config()), author())


def _pictures(
    enroller: "Enroller", paths: list[Path], face: str | None, at: str | None
) -> list[Picture]:
    pictures = [Picture(path, face_choice(face)) for path in paths]
    if at is None:
        if any((mimetypes.guess_type(path)[0] or "").startswith("video/") for path in paths):
            raise PhotoError("for a video, say with --at when the person is in view")
        return pictures
    if len(pictures) > 1:
        raise typer.BadParameter("takes one video, and no photos", param_hint="--at")
    return enroller.views(pictures[0], at)


@app.command()
def add(
    name: Annotated[str, typer.Argument(metavar="NAME", help="In quotes, if it has a space.")],
    photos: Photos,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why this person is listed.")],
    expires: Expires = DEFAULT_EXPIRY,
    ref: Annotated[
        str | None, typer.Option(metavar="KEY", help="Your own key for this person.")
    ] = None,
    face: Face = None,
    at: At = None,
    lists: Lists = None,
    ignore: Ignore = False,
    look_alike: LookAlike = False,
) -> None:
    """Put a person on the list, from photos or a video."""
    store = open_store(write=True)
    given = details(name, reason, expires, lists, ignore, ref)
    enroller = _enroller(store)
    with _advising():
        entry = enroller.add(new_request(_pictures(enroller, photos, face, at), given), look_alike)
    say(f"Added {entry.name} ({entry.id}) {until(entry.expires)}.")
    if len(entries.named(store, entry.name)) > 1:
        note("Someone with a different face has this name too, so commands need the id or ref.")


@photos_app.command("add")
def add_photos(name: Person, photos: Photos, face: Face = None, at: At = None) -> None:
    """Add photos of someone listed."""
    store = open_store(write=True)
    entry, enroller = entries.find(store, name), _enroller(store)
    with _advising():
        entry = enroller.add_photos(entry, _pictures(enroller, photos, face, at))
    say(f"{entry.name} has {counted(len(entry.photos), 'photo')}.")


@photos_app.command("remove")
def remove_photo(
    name: Person,
    photo_id: Annotated[str, typer.Argument(metavar="PHOTO_ID", help="As `show` lists it.")],
) -> None:
    """Erase one photo of someone listed."""
    store = open_store(write=True)
    entry = entries.find(store, name)
    entry = _enroller(store).remove_photo(entry, photo_id)
    say(f"{entry.name} has {counted(len(entry.photos), 'photo')}.")


@photos_app.command()
def preview(
    photo: Annotated[
        Path, typer.Argument(metavar="PHOTO", readable=False, help="Or with --at, a video.")
    ],
    target: Annotated[Path, typer.Argument(metavar="NEW.jpg", help="The file to write.")],
    at: At = None,
) -> None:
    """Write a copy of a photo with its faces numbered, for --face."""
    from watchlist.enrol import clip
    from watchlist.enrol.preview import numbered

    encoder, picture = load_encoder(load_config()), Picture(photo)
    if at is not None:
        picture = clip.still(encoder, picture, clip.parse_time(at))
    shown = numbered(encoder, picture)
    with target.open("xb") as file:
        file.write(shown.jpeg)
    say(f"{target} shows {counted(shown.faces, 'numbered face')}.")
