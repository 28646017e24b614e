"""`eval detector` and `eval train-detector`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from watchlist.cli.context import load_encoder
from watchlist.cli.output import Json, json_lines, note, table
from watchlist.config import load_config

app = typer.Typer()

# Below the default, so that a doubtful face is never taught as scenery.
_TRAINING_MIN_SCORE = 0.5
_USUAL_SIDES = (480, 640, 960, 1280, 1920)


@app.command()
def detector(
    labelled: Annotated[
        Path,
        typer.Argument(metavar="DIR", help="The CMU+MIT sets, or a COCO export or its .json file."),
    ],
    sides: Annotated[
        list[int] | None,
        typer.Option(
            "--side",
            min=160,
            max=4096,
            metavar="PIXELS",
            help="A value of the detection.side setting to try. Repeatable.",
        ),
    ] = None,
    category: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The COCO category of faces.", show_default="face"),
    ] = None,
    compare: Annotated[
        bool, typer.Option(help="On CMU+MIT, add Rowley, Baluja and Kanade's detectors.")
    ] = True,
    weights: Annotated[
        Path | None, typer.Option(metavar="FILE.npz", help="Other weights for their networks.")
    ] = None,
    exhaustive: Annotated[
        bool, typer.Option("--exhaustive", help="Show their networks every window. Slow.")
    ] = False,
    sweep: Annotated[bool, typer.Option("--sweep", help="Print every threshold.")] = False,
    html: Annotated[
        Path | None,
        typer.Option(
            "--html",
            "--report",
            metavar="FILE",
            dir_okay=False,
            help="Write a report with a plot, and crops of the mistakes.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Count the faces that the detector finds in labelled pictures, and its false detections."""
    from watchlist.eval.detector.coco import read_coco
    from watchlist.eval.detector.evaluate import evaluate, summary
    from watchlist.eval.detector.labels import is_cmu, read_cmu
    from watchlist.eval.detector.paper import paper_systems
    from watchlist.eval.detector.reference import WEIGHTS, Reference
    from watchlist.eval.detector.report import results_table, sets_table, sweep_table, write_report
    from watchlist.eval.detector.yunet import yunet_systems
    from watchlist.vision.detect import FRAME_SIDE
    from watchlist.vision.models.catalogue import SFACE

    config = load_config()
    cmu = is_cmu(labelled)
    pictures = read_cmu(labelled) if cmu else read_coco(labelled, category)
    configured = config.settings.detection.side
    usual = [configured or FRAME_SIDE] if cmu else [configured, *_USUAL_SIDES]
    finder = load_encoder(config, SFACE).detector
    systems = yunet_systems(finder, sides or usual, arbitration=cmu and compare)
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
        if not sweep and (by_set := sets_table(results)):
            print()
            table(*by_set)
    if html:
        write_report(results, html)
        note(f"Wrote {html}")


@app.command()
def train_detector(
    faces: Annotated[
        Path,
        typer.Argument(
            metavar="FACES", exists=True, file_okay=False, help="A folder of portraits."
        ),
    ],
    scenery: Annotated[
        list[Path],
        typer.Argument(
            metavar="SCENERY...", exists=True, file_okay=False, help="Folders of other pictures."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.npz", dir_okay=False, help="Where to save.")],
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, help="The same seed gives the same weights.")
    ] = 0,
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
