"""`eval detector` and `eval train-detector`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from watchlist.cli.context import load_encoder
from watchlist.cli.output import Json, json_lines, note, table
from watchlist.config import load_config

app = typer.Typer()

_TRAINING_MIN_SCORE = 0.5


@app.command()
def detector(
    labelled: Annotated[
        Path,
        typer.Argument(metavar="DIR", help="The CMU+MIT sets, or a COCO export or its .json file."),
    ],
    sides: Annotated[
        list[int] | None,
        typer.Option("--side", min=160, max=4096, help="A `detection.side` to try. Repeatable."),
    ] = None,
    category: Annotated[
        str | None, typer.Option(help="The COCO category of faces.", show_default="face")
    ] = None,
    compare: Annotated[
        bool, typer.Option(help="On CMU+MIT, add arbitration and the paper's systems.")
    ] = True,
    weights: Annotated[
        Path | None, typer.Option(help="Other weights for the paper's networks.")
    ] = None,
    exhaustive: Annotated[
        bool, typer.Option("--exhaustive", help="Show the paper's networks every window. Slow.")
    ] = False,
    sweep: Annotated[bool, typer.Option("--sweep", help="Print every threshold.")] = False,
    report: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write an HTML page: plot and mistakes.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Count the faces that the detector finds in labelled pictures, and its false detections."""
    from watchlist.eval.detector.coco import read_coco
    from watchlist.eval.detector.evaluate import evaluate, summary
    from watchlist.eval.detector.labels import is_cmu, read_cmu
    from watchlist.eval.detector.paper import paper_systems
    from watchlist.eval.detector.reference import WEIGHTS, Reference
    from watchlist.eval.detector.report import results_table, sweep_table, write_report
    from watchlist.eval.detector.yunet import yunet_systems

    config = load_config()
    cmu = is_cmu(labelled)
    pictures = read_cmu(labelled) if cmu else read_coco(labelled, category)
    sides = sides or [config.settings.detection.side, *(() if cmu else (480, 640, 1280, 1920))]
    systems = yunet_systems(load_encoder(config).detector, sorted(set(sides)), cmu and compare)
    if cmu and compare:
        reference = Reference.load(weights or WEIGHTS)
        systems += paper_systems(replace(reference, screen=None) if exhaustive else reference)

    results = evaluate(systems, pictures)
    totals = summary(results, pictures)
    if as_json:
        json_lines([totals])
    else:
        note(f"{totals['faces']} faces in {totals['pictures']} pictures. {totals['matching']}")
        table(*(sweep_table if sweep else results_table)(results))
    if report:
        write_report(results, report)
        note(f"Wrote {report}")


@app.command()
def train_detector(
    faces: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Portraits: LFW.")],
    scenery: Annotated[
        list[Path], typer.Argument(exists=True, file_okay=False, help="Pictures without faces.")
    ],
    out: Annotated[Path, typer.Option(dir_okay=False, help="The .npz file to write.")],
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same weights.")] = 0,
) -> None:
    """Train the networks of Rowley, Baluja and Kanade, which `eval detector` compares with."""
    from watchlist.eval.detector.examples import read_portraits, read_scenery
    from watchlist.eval.detector.training import Schedule, gather, train
    from watchlist.vision.folders import files_under

    finder = replace(load_encoder(load_config()).detector, min_score=_TRAINING_MIN_SCORE)
    files = files_under(*scenery)
    scenes = read_scenery(files, finder)
    note(f"{len(scenes):,} of {len(files):,} scenery files are face-free pictures")
    chips, portraits = read_portraits(files_under(faces), finder)
    note(f"{len(chips):,} frontal faces")
    examples = gather(chips, portraits, scenes, seed, Schedule())
    train(examples, seed, Schedule(), note).save(out)
    note(f"Wrote {out}")
