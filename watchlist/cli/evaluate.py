"""`eval`."""

import re
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from watchlist.cli import eval_detector, eval_lfw
from watchlist.cli.calibrate import (
    MetricsFile,
    Pushgateway,
    embedding_cache,
    print_rates,
    rate_samples,
)
from watchlist.cli.context import Far, load_encoder
from watchlist.cli.datasets import Folder, ProfileFile, open_dataset, open_profile
from watchlist.cli.output import Json, json_lines, table
from watchlist.config import load_config
from watchlist.text import percent

if TYPE_CHECKING:
    pass

app = typer.Typer(name="eval", help="Measure the models offline.", no_args_is_help=True)
app.add_typer(eval_lfw.app)
app.add_typer(eval_detector.app)


@app.command()
def rates(
    folder: Folder = None,
    metrics_file: MetricsFile = None,
    pushgateway: Pushgateway = None,
    as_json: Json = False,
) -> None:
    """Check the method of calibration: fit on half of the people, and measure on the others."""
    from watchlist.calibration.fit import Sample
    from watchlist.calibration.rates import cross_check
    from watchlist.eval.export import export

    config = load_config()
    data = open_dataset(config, folder)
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
    from watchlist.calibration.dataset import ENROLLED_PHOTOS, embed_photos
    from watchlist.calibration.simulate import FPS, Scene
    from watchlist.calibration.studio import Studio
    from watchlist.eval.passages import Experiment

    scenes = [Scene(*_widths(text), round(seconds * FPS), crf=crf) for text in size or ["20-34"]]
    config = load_config(far=far)
    data, (measured, encoder) = open_dataset(config, folder), open_profile(config, profile)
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
