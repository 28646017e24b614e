"""`send-test` and `dead-letters`."""

from typing import Annotated, get_args

import typer

from watchlist.cli.context import author, open_store
from watchlist.cli.output import Json, complain, json_lines, say, table
from watchlist.config import load_config
from watchlist.settings.daemon import EventKind
from watchlist.store import outbox
from watchlist.text import counted

app = typer.Typer()
letters_app = typer.Typer(help="Events that a receiver never got.", no_args_is_help=True)
app.add_typer(letters_app, name="dead-letters")

Receivers = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="RECEIVER", help="Names of webhooks, or mqtt.", show_default="all of them"
    ),
]


@app.command()
def send_test(
    receivers: Receivers = None,
    event: Annotated[
        EventKind | None,
        typer.Option(
            metavar="TYPE",
            help=f"What to imitate: {', '.join(get_args(EventKind))}.",
            show_default="the first that each receiver asks for",
        ),
    ] = None,
) -> None:
    """Send each webhook and MQTT broker a made-up event, marked as a test."""
    from watchlist.daemon.receivers import send_tests

    failed = False
    for name, kind, failure in send_tests(load_config().settings, receivers or (), event):
        if failure:
            failed = True
            complain(f"{name}: {failure}")
        else:
            say(f"{name} took a test event of type {kind}.")
    raise typer.Exit(failed)


@letters_app.command("list")
def list_(as_json: Json = False) -> None:
    """Show the deliveries that were given up, and why."""
    letters = outbox.dead_letters(open_store())
    if as_json:
        json_lines(letter.public() for letter in letters)
    else:
        rows = ((each.alarm or "", each.type, each.receiver, each.error) for each in letters)
        table(["alarm", "type", "receiver", "error"], rows, "No dead letters.")


@letters_app.command()
def retry(receivers: Receivers = None) -> None:
    """Have the daemon try them again."""
    store = open_store(write=True)
    letters = outbox.dead_letters(store, receivers or ())
    for letter in letters:
        outbox.retry(store, letter)
    say(f"{len(letters)} will be tried again.")


@letters_app.command()
def discard(
    receiver: Annotated[str, typer.Argument(metavar="RECEIVER", help="A webhook's name, or mqtt.")],
) -> None:
    """Forget one receiver's dead letters. The alarms themselves stay."""
    store = open_store(write=True)
    letters = outbox.dead_letters(store, [receiver])
    outbox.discard(store, letters, author())
    say(f"Discarded {counted(len(letters), 'dead letter')}.")
