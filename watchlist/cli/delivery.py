"""`dead-letters`."""

import typer

from watchlist.cli.context import open_store
from watchlist.cli.output import Json, json_lines, say, table
from watchlist.store import outbox

app = typer.Typer(
    name="dead-letters", help="Alarms that a receiver never got.", no_args_is_help=True
)


@app.command("list")
def list_(as_json: Json = False) -> None:
    """Show the deliveries that were given up, and why."""
    letters = outbox.dead_letters(open_store())
    if as_json:
        json_lines({k: v for k, v in vars(letter).items() if k != "key"} for letter in letters)
    else:
        rows = ((letter.alarm, letter.receiver, letter.error) for letter in letters)
        table(["alarm", "receiver", "error"], rows, "No dead letters.")


@app.command()
def retry() -> None:
    """Have the daemon try them all again."""
    store = open_store()
    letters = outbox.dead_letters(store)
    for letter in letters:
        outbox.retry(store, letter)
    say(f"{len(letters)} will be tried again.")
