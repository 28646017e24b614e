"""`users`."""

import sys
from typing import Annotated

import typer

from watchlist.cli.context import author, open_store
from watchlist.cli.output import Json, json_lines, say, table
from watchlist.enrol.request import label
from watchlist.errors import EntryError

app = typer.Typer(name="users", help="Manage logins for the review page.", no_args_is_help=True)

Login = Annotated[str, typer.Argument(metavar="NAME", help="The name to sign in with.")]


def _password() -> str:
    """Asked for twice at a terminal; otherwise the first line of stdin."""
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


@app.command()
def add(
    name: Login,
    admin: Annotated[
        bool, typer.Option("--admin", help="Also keeps the list, and sees the report and audit.")
    ] = False,
) -> None:
    """Make a login. The password is asked for, or read from stdin."""
    from watchlist.store import users

    name = label("name", name)
    users.save(
        open_store(write=True),
        name,
        "admin" if admin else "reviewer",
        _password(),
        author(),
        new=True,
    )
    say(f"{name} can sign in.")


@app.command()
def password(name: Login) -> None:
    """Set a new password, and sign that login's browsers out."""
    from watchlist.store import users

    store = open_store(write=True)
    if not (user := users.get(store, name)):
        raise EntryError(f"there is no login {name}")
    users.save(store, user.name, user.role, _password(), author(), new=False)
    say(f"{user.name} has a new password.")


@app.command()
def remove(name: Login) -> None:
    """Delete a login."""
    from watchlist.store import users

    users.remove(open_store(write=True), label("name", name), author())
    say(f"{name} can no longer sign in.")


@app.command("list")
def list_(as_json: Json = False) -> None:
    """Show the logins."""
    from watchlist.store import users

    rows = [{"name": user.name, "role": user.role} for user in users.everyone(open_store())]
    if as_json:
        json_lines(rows)
    else:
        table(["name", "role"], (list(row.values()) for row in rows), "No logins.")
