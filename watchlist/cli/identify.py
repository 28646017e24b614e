"""`identify`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from watchlist.cli.context import BackendChoice, Far, load_encoder, open_store
from watchlist.cli.output import Json, complain, json_lines, note, say
from watchlist.config import load_config
from watchlist.errors import PhotoError
from watchlist.store import entries
from watchlist.text import one_in

app = typer.Typer()


@app.command()
def identify(
    photos: Annotated[
        list[Path],
        typer.Argument(metavar="PHOTO...", readable=False, help="Photos, or folders of them."),
    ],
    far: Far = None,
    lists: Annotated[
        list[str] | None, typer.Option("--list", metavar="NAME", help="Only this list.")
    ] = None,
    backend: BackendChoice = None,
    as_json: Json = False,
) -> None:
    """Say who, if anyone listed, each face in photos or folders is. Nothing is stored."""
    from watchlist.progress import each
    from watchlist.recognition.identify import Identifier
    from watchlist.recognition.views import RULE
    from watchlist.store.mirror import Mirror
    from watchlist.vision.folders import files_under

    if not (photos := files_under(*photos)):
        raise PhotoError("there is no photo in those folders")
    config = load_config(far=far, backend=backend)
    store = open_store(config)
    scope = tuple(entries.known_lists(store, lists or (), entries.watched_lists(config)))
    encoder = load_encoder(config)
    mirror, product = Mirror(store, encoder.fingerprint, RULE), encoder.backend.product
    matcher = mirror.matcher("stills", config.settings.far, product)
    identifier = Identifier(encoder, matcher, scope)

    def attempt(path: Path) -> list[dict[str, Any]] | PhotoError:
        try:
            return identifier.faces_in(path)
        except PhotoError as error:
            return error

    failed = False
    for path, faces in zip(photos, each(attempt, photos), strict=True):
        if isinstance(faces, PhotoError):
            complain(str(faces))
            failed = True
        elif not faces:
            note(f"{path}: no face found")
        elif as_json:
            json_lines(faces)
        else:
            for face in faces:
                who = "someone ignored" if face["ignored"] else "not listed"
                if face["person"]:
                    who = f"{face['person']} ({one_in(face['rarity'])} scores this high)"
                say(f"{path}, face {face['face']}: {who}")
    raise typer.Exit(failed)
