"""`eval`."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from watchlist.cli import eval_detector, eval_lfw
from watchlist.cli.context import Far
from watchlist.cli.datasets import (
    Cache,
    Folder,
    GroupsFile,
    ProfileFile,
    ShippedFor,
    embedding_cache,
    open_dataset,
    open_profile,
    take_sample,
)
from watchlist.cli.output import Json, json_lines, table
from watchlist.cli.rates import MetricsFile, Pushgateway, print_rates, rate_samples
from watchlist.config import load_config
from watchlist.errors import DataError
from watchlist.text import percent

app = typer.Typer(name="eval", help="Measure the models offline.", no_args_is_help=True)
app.add_typer(eval_lfw.app)
app.add_typer(eval_detector.app)


@app.command()
def rates(
    folder: Folder = None,
    groups: GroupsFile = None,
    profile: ProfileFile = None,
    embedder: ShippedFor = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a report with a chart.")
    ] = None,
    cache: Cache = None,
    metrics_file: MetricsFile = None,
    pushgateway: Pushgateway = None,
    as_json: Json = False,
) -> None:
    """Measure a profile's false alarm rate for each group, on people that it has not seen."""
    from watchlist.calibration.rates import measure
    from watchlist.eval.export import export
    from watchlist.eval.rates_report import write_page

    config = load_config()
    data, (measured, encoder) = (
        open_dataset(config, folder),
        open_profile(config, profile, embedder),
    )
    sample = take_sample(config, [data], encoder, groups, cache)
    # The shipped profiles have seen the rest of LFW.
    realised = measure(measured, sample, sample.held_out if data.is_lfw else sample.usable)
    if not realised.rates:
        raise DataError("a rate needs a group of 20 people who show a face")
    if as_json:
        json_lines([{"profile": measured.id} | asdict(realised)])
    else:
        print_rates(realised)
    if html:
        write_page(realised, measured, html)
    export("rates", rate_samples(realised), metrics_file, pushgateway)


@app.command()
def passages(
    folder: Folder = None,
    size: Annotated[
        list[str] | None,
        typer.Option(metavar="FROM-TO", help="Face widths; may be repeated.", show_default="20-34"),
    ] = None,
    seconds: Annotated[
        float, typer.Option(metavar="S", min=0.2, max=120, help="Time in view.")
    ] = 1.4,
    crf: Annotated[
        int, typer.Option(metavar="N", min=0, max=51, help="H.264 quality; higher is worse.")
    ] = 26,
    far: Far = None,
    photos: Annotated[
        int, typer.Option(metavar="N", min=1, max=3, help="Photos to list each person from.")
    ] = 3,
    list_size: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="People on a list.", show_default="all")
    ] = None,
    strangers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Film at most this many.")
    ] = None,
    photo_px: Annotated[
        int | None,
        typer.Option(metavar="PX", min=16, help="Enrol from photos shrunk to faces this wide."),
    ] = None,
    best_frame: Annotated[
        bool, typer.Option("--best-frame", help="Also measure the best-frame cosine rule.")
    ] = False,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**31, help="Another gives other clips.")
    ] = 0,
    profile: ProfileFile = None,
    embedder: ShippedFor = None,
    cache: Cache = None,
    as_json: Json = False,
) -> None:
    """Walk a data set's photos toward a simulated camera, and count who is found."""
    from watchlist.calibration.dataset import ENROLLED_PHOTOS, embed_photos
    from watchlist.calibration.simulate import FPS, Scene
    from watchlist.calibration.studio import Studio
    from watchlist.eval.passages import Experiment, Plan

    scenes = [Scene(*_widths(text), round(seconds * FPS), crf=crf) for text in size or ["20-34"]]
    config = load_config(far=far)
    data, (measured, encoder) = (
        open_dataset(config, folder),
        open_profile(config, profile, embedder),
    )
    cache = cache or embedding_cache(config, data)
    stills = embed_photos(data, encoder, data.number < ENROLLED_PHOTOS, cache)
    studio = Studio(data, stills, encoder, cache)
    plan = Plan(config.settings.far, photos, list_size, strangers, photo_px)
    experiment = Experiment(studio, measured, plan)
    outcomes = [experiment.run(scene, seed, best_frame) for scene in scenes]
    if as_json:
        json_lines([{"simulated": True, "results": list(map(asdict, outcomes))}])
        return
    headings = ["simulated passage", "listed", "found", "strangers", "target", "realised"]
    headings += ["95% interval", "found if realised = target", "by best frame"]
    table(
        headings,
        (
            (
                *(o.scene, o.listed, percent(o.found), o.strangers, percent(o.target)),
                *(percent(o.realised, 2), "{:.2%} to {:.2%}".format(*o.interval)),
                *(percent(o.found_at_target), percent(o.best_frame_found)),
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
