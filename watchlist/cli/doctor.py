"""`doctor`."""

from typing import Annotated

import typer

from watchlist.cli.context import load_encoder
from watchlist.cli.output import Json, json_lines, table

app = typer.Typer()


@app.command()
def doctor(
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SOURCE...]", show_default="every camera in the config file"),
    ] = None,
    seconds: Annotated[float, typer.Option(min=1, help="How long to watch each camera.")] = 15,
    as_json: Json = False,
) -> None:
    """Check the config, models, Redis and cameras, and whether faces are large enough."""
    from watchlist.daemon.doctor import examine

    findings = list(examine(load_encoder, sources or [], seconds))
    if as_json:
        json_lines(map(vars, findings))
    else:
        table([], ((finding.verdict, finding.subject, finding.detail) for finding in findings))
    raise typer.Exit(any(finding.verdict == "failed" for finding in findings))
