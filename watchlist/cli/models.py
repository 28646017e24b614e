"""`models`."""

import typer

from watchlist.cli.context import author, load_encoder, model_files, open_store
from watchlist.cli.output import Json, json_lines, note, say, table
from watchlist.config import load_config

app = typer.Typer(name="models", help="Show the models, with their licences, or fetch them.")


@app.callback(invoke_without_command=True)
def show(context: typer.Context, as_json: Json = False) -> None:
    """With no subcommand, list the catalogue."""
    from watchlist.vision.catalogue import MODELS

    if context.invoked_subcommand:
        return
    files = model_files(load_config())
    rows = [
        {"name": m.name, "state": files.state(m), "file": m.file, "licence": m.licence}
        for m in MODELS
    ]
    if as_json:
        json_lines(
            row | {"sha256": m.sha256, "urls": m.urls} for row, m in zip(rows, MODELS, strict=True)
        )
    else:
        table(list(rows[0]), (list(row.values()) for row in rows))
        note(f"Folder: {files.folder}")


@app.command()
def download() -> None:
    """Fetch and prepare the models now, instead of on first use."""
    from watchlist.vision.catalogue import MODELS

    files = model_files(load_config())
    files.graphs(MODELS)
    say(f"The models are ready in {files.folder}.")


@app.command()
def reembed() -> None:
    """Make every template again from the stored photos, after the encoder has changed."""
    from watchlist.enrol import reembed

    store = open_store()
    say(f"Embedded {reembed.reembed(store, load_encoder(store.config), author())} entries again.")
