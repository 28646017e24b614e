"""`tokens`."""

from typing import Annotated

import typer

from watchlist.cli.context import author, open_store
from watchlist.cli.output import Json, json_lines, note, say, table
from watchlist.enrol.request import label
from watchlist.store import tokens
from watchlist.store.tokens import READ_ONLY, Scope
from watchlist.text import local

app = typer.Typer(name="tokens", help="Let programs use the HTTP API.", no_args_is_help=True)

Name = Annotated[
    str, typer.Argument(metavar="NAME", help="The program, as the audit log names it.")
]


@app.command()
def add(
    name: Name,
    scope: Annotated[
        list[Scope] | None,
        typer.Option(
            "--scope",
            metavar="SCOPE",
            help=f"What it may do; may be repeated: {', '.join(Scope)}.",
            show_default="read everything, change nothing",
        ),
    ] = None,
) -> None:
    """Make a token, and print its secret this once."""
    name, scopes = label("name", name), scope or READ_ONLY
    say(tokens.add(open_store(write=True), name, scopes, author()))
    note(f"That is the secret of {name}, with {', '.join(scopes)}. It is not shown again.")


@app.command()
def revoke(name: Name) -> None:
    """Stop a token from working, at once."""
    tokens.revoke(open_store(write=True), label("name", name), author())
    say(f"{name} can no longer use the API.")


@app.command("list")
def list_(as_json: Json = False) -> None:
    """Show the tokens, without their secrets."""
    found = tokens.everything(open_store())
    if as_json:
        json_lines(token.public() for token in found)
    else:
        rows = ((t.name, " ".join(t.scopes), local(t.added), t.added_by) for t in found)
        table(["name", "scopes", "added", "by"], rows, "No tokens.")
