"""`cameras`."""

import typer

app = typer.Typer()
