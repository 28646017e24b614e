"""`trial`."""

import typer

app = typer.Typer()
