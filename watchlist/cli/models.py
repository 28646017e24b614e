"""`models`."""

from pathlib import Path
from typing import Annotated

import typer

from watchlist.cli.context import BackendChoice, author, load_encoder, model_files, open_store
from watchlist.cli.output import Json, json_lines, note, say, table
from watchlist.config import load_config
from watchlist.store import daemons
from watchlist.text import counted

app = typer.Typer(name="models", help="Show the models, with their licences, or change them.")

Name = Annotated[
    str, typer.Argument(metavar="NAME", help="An embedder that `watchlist models` lists.")
]


@app.callback(invoke_without_command=True)
def show(context: typer.Context, as_json: Json = False) -> None:
    """With no subcommand, list the catalogue."""
    from watchlist.vision.models.catalogue import EMBEDDERS, YUNET

    if context.invoked_subcommand:
        return
    files, models = model_files(load_config()), (YUNET, *EMBEDDERS)
    rows = [
        {"name": m.name, "state": files.state(m), "file": m.file, "licence": m.licence}
        for m in models
    ]
    if as_json:
        json_lines(
            row | {"sha256": model.sha256, "urls": [source.url for source in model.sources]}
            for row, model in zip(rows, models, strict=True)
        )
    else:
        table(list(rows[0]), (list(row.values()) for row in rows))
        note(f"Folder: {files.folder}")


@app.command()
def download() -> None:
    """Fetch and prepare the default models now, instead of on first use."""
    from watchlist.vision.models.catalogue import MODELS

    files = model_files(load_config())
    files.graphs(MODELS)
    say(f"The models are ready in {files.folder}.")


@app.command("import")
def import_file(
    name: Name, file: Annotated[Path, typer.Argument(metavar="FILE", help="The model's file.")]
) -> None:
    """Take in an embedder that you supply: an ONNX file, or VGG-Face's archive or .pth."""
    from watchlist.vision.models.catalogue import embedder_named
    from watchlist.vision.models.importing import import_embedder

    embedder = embedder_named(name)
    path = import_embedder(model_files(load_config()), embedder, file)
    say(f"Imported {name} as {path}. Its licence: {embedder.licence}.")
    note(f"To measure it, run `watchlist eval people DIR --embedder {name}`.")
    note(f"To use it for the list, run `watchlist models switch {name}`.")


@app.command("compile")
def compile_models(backend: BackendChoice = None) -> None:
    """Build the list's models for this machine and check them now, instead of on first use."""
    encoder = load_encoder(load_config(backend=backend))
    say(f"{encoder.fingerprint} is ready on {encoder.backend.name}.")


@app.command()
def switch(name: Name, backend: BackendChoice = None) -> None:
    """Change the list's embedder, and make every template again from the stored photos."""
    from watchlist.enrol.reembed import reembed
    from watchlist.store.profiles import active_profile
    from watchlist.vision.models.catalogue import embedder_named

    config = load_config(backend=backend)
    encoder, store = load_encoder(config, embedder_named(name)), open_store(config, write=True)
    embedded = counted(reembed(store, encoder, author()), "entry")
    say(f"Embedded {embedded} with {encoder.fingerprint}.")
    if active_profile(store).encoder != encoder.fingerprint:
        note("It has no profile yet: run `watchlist calibrate DIR` on a folder of people.")
    if daemons.running(store):
        note("Each running daemon now exits. Start it again, unless its supervisor does.")
