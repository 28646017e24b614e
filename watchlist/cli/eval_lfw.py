"""`eval lfw`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watchlist.cli.calibrate import (
    MetricsFile,
    Pushgateway,
    embedding_cache,
)
from watchlist.cli.datasets import Folder, ProfileFile, open_dataset, open_profile
from watchlist.cli.output import Json, json_lines, note, say, table
from watchlist.config import load_config

if TYPE_CHECKING:
    pass

app = typer.Typer()


@app.command()
def lfw(
    folder: Folder = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a report.")] = None,
    profile: ProfileFile = None,
    metrics_file: MetricsFile = None,
    pushgateway: Pushgateway = None,
    as_json: Json = False,
) -> None:
    """Run the LFW open-set protocol with cosine, LDA, the EVM and the daemon's own rule."""
    from watchlist.calibration.dataset import embed_photos
    from watchlist.eval.export import export
    from watchlist.eval.lfw import report as lfw_report
    from watchlist.eval.lfw.evaluate import Evaluation
    from watchlist.eval.lfw.protocol import FULL_COUNTS, Split

    config = load_config()
    data = open_dataset(config, folder)
    split = Split.of(data)
    if split.counts != FULL_COUNTS:
        note(
            f"warning: this is not the whole of LFW, so the figures are not the protocol's:"
            f" it gives {split.counts}, where LFW gives {FULL_COUNTS}"
        )
    measured, encoder = open_profile(config, profile)
    stills = embed_photos(data, encoder, split.gallery, embedding_cache(config, data))
    report = Evaluation(data, split, stills, measured).run()
    if as_json:
        json_lines([report])
    for part in [] if as_json else lfw_report.tables(report):
        print()
        say(f"{part.title}. {part.note}")
        table(part.headings, part.rows)
    if html:
        lfw_report.write_page(report, html)
    samples = (
        ("dir", {key: row[key] for key in ("method", "template", "probes")} | {"far": far}, rate)
        for row in report["results"]
        for far, rate in row["dir"].items()
    )
    export("eval", samples, metrics_file, pushgateway)
