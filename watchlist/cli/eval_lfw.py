"""`eval lfw` and `eval people`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from watchlist.cli.context import load_encoder
from watchlist.cli.datasets import (
    Cache,
    Folder,
    ProfileFile,
    embedding_cache,
    open_dataset,
    open_profile,
)
from watchlist.cli.output import Json, json_lines, note, say, table
from watchlist.cli.rates import MetricsFile, Pushgateway
from watchlist.config import Config, load_config

if TYPE_CHECKING:
    from watchlist.calibration.dataset import Dataset
    from watchlist.eval.lfw.evaluate import Evaluation
    from watchlist.eval.lfw.protocol import Split

app = typer.Typer()

EmbedderName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="An embedder that `watchlist models` lists. Your list is not changed.",
        show_default="the profile's",
    ),
]
Html = Annotated[
    Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write a report with plots.")
]
Scores = Annotated[
    Path | None,
    typer.Option(metavar="FILE", dir_okay=False, help="Write every score, for bob.measure."),
]
ScoresOf = Annotated[
    Literal["cos", "lda", "evm", "daemon"],
    typer.Option(metavar="METHOD", help="Whose scores to write: cos, lda, evm or daemon."),
]


@app.command()
def lfw(
    folder: Folder = None,
    embedder: EmbedderName = None,
    profile: ProfileFile = None,
    html: Html = None,
    scores: Scores = None,
    scores_of: ScoresOf = "cos",
    cache: Cache = None,
    metrics_file: MetricsFile = None,
    pushgateway: Pushgateway = None,
    as_json: Json = False,
) -> None:
    """Measure who is found, at what false alarm rate, on the public photo set LFW."""
    from watchlist.eval.lfw.protocol import FULL_COUNTS, Split

    config = load_config()
    data = open_dataset(config, folder)
    split = Split.of_lfw(data)
    if split.counts != FULL_COUNTS:
        note(
            "warning: this is not the whole of LFW, so the figures are not the paper's protocol's:"
            f" it has {len(data.paths):,} photos of {len(data.names):,} people"
        )
    evaluation = _prepare(config, data, split, embedder, profile, cache)
    if scores:
        evaluation.write_scores(scores_of, scores)
    report = evaluation.run() | evaluation.variants()
    _show(report, "Open-set identification on LFW", html, as_json)
    _export(report, metrics_file, pushgateway)


@app.command()
def people(
    folder: Annotated[
        Path,
        typer.Argument(metavar="DIR", help="A folder of photos for each of 20 or more people."),
    ],
    embedder: EmbedderName = None,
    profile: ProfileFile = None,
    html: Html = None,
    scores: Scores = None,
    scores_of: ScoresOf = "cos",
    cache: Cache = None,
    metrics_file: MetricsFile = None,
    pushgateway: Pushgateway = None,
    as_json: Json = False,
) -> None:
    """Measure who is found, at what false alarm rate, on your own photos of people."""
    from watchlist.eval.lfw.protocol import Split

    config = load_config()
    data = open_dataset(config, folder)
    evaluation = _prepare(config, data, Split.of_people(data), embedder, profile, cache)
    if scores:
        evaluation.write_scores(scores_of, scores)
    report = evaluation.run()
    _show(report, f"Open-set identification on {folder.resolve().name}", html, as_json)
    _export(report, metrics_file, pushgateway)


def _prepare(
    config: Config,
    data: "Dataset",
    split: "Split",
    embedder: str | None,
    profile_file: Path | None,
    cache: Path | None,
) -> "Evaluation":
    from watchlist.calibration.dataset import embed_photos
    from watchlist.eval.lfw.evaluate import Evaluation
    from watchlist.gallery.profile import Profile
    from watchlist.vision.models.catalogue import embedder_named

    profile: Profile | None
    if profile_file or not embedder:
        profile, encoder = open_profile(config, profile_file, embedder)
    else:
        encoder = load_encoder(config, embedder_named(embedder))
        profile = Profile.shipped(encoder.fingerprint)
        if profile.encoder != encoder.fingerprint:
            profile = None
            note(f"The daemon's rule is left out: it needs a --profile made for {embedder}.")
    stills = embed_photos(data, encoder, split.gallery, cache or embedding_cache(config, data))
    return Evaluation(data, split, stills, encoder.fingerprint, profile)


def _show(report: dict[str, Any], title: str, html: Path | None, as_json: bool) -> None:
    from watchlist.eval.lfw.tables import MEASURES, photo_sets, tables

    if as_json:
        json_lines([report])
    else:
        table([], (photo_sets(report) | MEASURES).items())
        for part in tables(report):
            print()
            say(f"{part.title}. {part.note}")
            table(part.headings, part.rows)
    if html:
        from watchlist.eval.lfw.report import write_page

        write_page(report, title, html)
        note(f"Wrote {html}")


def _export(report: dict[str, Any], file: Path | None, pushgateway: str | None) -> None:
    from watchlist.eval.export import export

    samples = (
        ("dir", {key: row[key] for key in ("method", "template", "probes")} | {"far": far}, rate)
        for row in report["results"]
        for far, rate in row["dir"].items()
    )
    export("eval", samples, file, pushgateway)
