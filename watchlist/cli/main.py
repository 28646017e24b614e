"""The `watchlist` command: its parts, and how failures end it."""

import logging
import os
import sys
from typing import Annotated

import typer

from watchlist.cli import (
    alarms,
    archive,
    audit,
    calibrate,
    cameras,
    delivery,
    demo,
    doctor,
    enrol,
    entries,
    evaluate,
    identify,
    models,
    report,
    run,
    status,
    target,
    tokens,
    trial,
    users,
)
from watchlist.cli.help import Grouped, use_plain_words
from watchlist.cli.output import complain, note
from watchlist.errors import WatchlistError
from watchlist.store.store import Unavailable

use_plain_words()
app = typer.Typer(cls=Grouped, no_args_is_help=True, pretty_exceptions_enable=False)
_MODULES = [alarms, archive, audit, calibrate, cameras, delivery, demo, doctor, enrol, entries]
_MODULES += [evaluate, identify, models, report, run, status, target, tokens, trial, users]
for module in _MODULES:
    app.add_typer(module.app)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("watchlist"))
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Watch your own cameras for listed people, at a false alarm rate that you choose."""


def main() -> None:
    """Exit 0 when done, 1 when failed or partly failed, and 2 on wrong usage."""
    os.umask(0o077)
    # Work is spread over threads already, and idle BLAS threads burn CPU while they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    logging.basicConfig(format="%(message)s")
    try:
        app(prog_name="watchlist")
    except WatchlistError as error:
        complain(str(error))
        for line in getattr(error, "__notes__", ()):
            note(f"  {line}")
    except Unavailable as error:
        complain(f"Redis: {error}")
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    sys.exit(1)
