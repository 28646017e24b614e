"""`eval`."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watchlist.cli import eval_detector
from watchlist.cli.calibrate import (
    MetricsFile,
    Pushgateway,
    embedding_cache,
    print_rates,
    rate_samples,
)
from watchlist.cli.context import Far, load_encoder
from watchlist.cli.output import Json, json_lines, note, say, table
from watchlist.config import Config, load_config
from watchlist.text import percent

if TYPE_CHECKING:
    from watchlist.eval.dataset import Dataset
    from watchlist.gallery.profile import Profile
    from watchlist.vision.encoder import Encoder

app = typer.Typer(name="eval", help="Measure the models offline.", no_args_is_help=True)
app.add_typer(eval_detector.app)

Folder = Annotated[Path | None, typer.Argument(metavar="DIR", show_default="download LFW")]
ProfileFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE.npz", help="A profile to measure.", show_default="the shipped one"),
]


def _dataset(config: Config, folder: Path | None) -> "Dataset":
    from watchlist.eval.dataset import Dataset
    from watchlist.eval.protocol import fetch_lfw

    return Dataset.read(folder or fetch_lfw(config.cache / "datasets"))


def _profile(config: Config, file: Path | None) -> tuple["Profile", "Encoder"]:
    """The profile to measure, and the encoder that it was made for."""
    from watchlist.gallery.profile import Profile
    from watchlist.gallery.profiles import check_profile
    from watchlist.vision.encoder import embedder_of
    from watchlist.vision.evidence import RULE

    profile = Profile.from_bytes(file.read_bytes()) if file else Profile.shipped()
    encoder = load_encoder(config, embedder_of(profile.encoder))
    return check_profile(profile, encoder.fingerprint, RULE), encoder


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
    from watchlist.eval import lfw_report
    from watchlist.eval.dataset import embed_photos
    from watchlist.eval.export import export
    from watchlist.eval.lfw import Evaluation
    from watchlist.eval.protocol import FULL_COUNTS, Split

    config = load_config()
    data = _dataset(config, folder)
    split = Split.of(data)
    if split.counts != FULL_COUNTS:
        note(
            f"warning: this is not the whole of LFW, so the figures are not the protocol's:"
            f" it gives {split.counts}, where LFW gives {FULL_COUNTS}"
        )
    measured, encoder = _profile(config, profile)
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


@app.command()
def rates(
    folder: Folder = None,
    metrics_file: MetricsFile = None,
    pushgateway: Pushgateway = None,
    as_json: Json = False,
) -> None:
    """Check the method of calibration: fit on half of the people, and measure on the others."""
    from watchlist.eval.calibrate import Sample
    from watchlist.eval.export import export
    from watchlist.eval.rates import cross_check

    config = load_config()
    data = _dataset(config, folder)
    realised = cross_check(Sample.take(data, load_encoder(config), embedding_cache(config, data)))
    if as_json:
        json_lines([{"rates": list(map(asdict, realised))}])
    else:
        print_rates(realised)
    export("rates", rate_samples(realised), metrics_file, pushgateway)


@app.command()
def passages(
    folder: Folder = None,
    size: Annotated[
        list[str] | None,
        typer.Option(metavar="FROM-TO", help="Face widths; may be repeated.", show_default="20-34"),
    ] = None,
    seconds: Annotated[float, typer.Option(min=0.2, max=120, help="Time in view.")] = 1.4,
    crf: Annotated[int, typer.Option(min=0, max=51, help="H.264 quality; higher is worse.")] = 26,
    far: Far = None,
    strangers: Annotated[int | None, typer.Option(min=1, help="Film at most this many.")] = None,
    photo_px: Annotated[
        int | None, typer.Option(min=16, help="Enrol from photos shrunk to faces this wide.")
    ] = None,
    best_frame: Annotated[
        bool, typer.Option("--best-frame", help="Also measure the best-frame cosine rule.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
    profile: ProfileFile = None,
    as_json: Json = False,
) -> None:
    """Walk a data set's photos toward a simulated camera, and count who is found."""
    from watchlist.eval.dataset import ENROLLED_PHOTOS, embed_photos
    from watchlist.eval.passages import Experiment
    from watchlist.eval.simulate import FPS, Scene
    from watchlist.eval.studio import Studio

    scenes = [Scene(*_widths(text), round(seconds * FPS), crf=crf) for text in size or ["20-34"]]
    config = load_config(far=far)
    data, (measured, encoder) = _dataset(config, folder), _profile(config, profile)
    cache = embedding_cache(config, data)
    stills = embed_photos(data, encoder, data.number < ENROLLED_PHOTOS, cache)
    studio = Studio(data, stills, encoder, cache)
    experiment = Experiment(studio, measured, config.settings.far, strangers, photo_px)
    outcomes = [experiment.run(scene, seed, best_frame) for scene in scenes]
    if as_json:
        json_lines([{"simulated": True, "results": list(map(asdict, outcomes))}])
        return
    table(
        [
            "simulated passage",
            "listed",
            "found",
            "best frame",
            "strangers",
            "target",
            "realised",
            "95% interval",
        ],
        (
            (
                *(o.scene, o.listed, percent(o.found), percent(o.best_frame_found), o.strangers),
                *(
                    percent(o.target),
                    percent(o.realised, 2),
                    "{:.2%} to {:.2%}".format(*o.interval),
                ),
            )
            for o in outcomes
        ),
    )


def _widths(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)(?:-(\d+))?", text)
    widths = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    if not all(10 <= width <= 300 for width in widths):
        raise typer.BadParameter("write it as 20-34, between 10 and 300", param_hint="--size")
    return widths
