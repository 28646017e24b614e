"""`eval`."""

import typer

app = typer.Typer(name="eval", help="Measure the models offline.", no_args_is_help=True)
