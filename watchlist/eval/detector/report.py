"""The results as tables, and as a page with the sweep's plot and sheets of the mistakes."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from watchlist.arrays import Floats, Pixels
from watchlist.eval import misses
from watchlist.eval.detector.evaluate import Point, Result
from watchlist.eval.detector.hits import centres, sides
from watchlist.eval.detector.labels import LabelledPicture
from watchlist.eval.detector.score import RULE, Tally, match
from watchlist.eval.page import Page
from watchlist.text import counted, percent, printable

Table = tuple[list[str], list[list[str]]]

# The product's detector, and the paper's system of choice.
_SHEET_SYSTEMS = ("default", "11")
_SHEET_COLUMNS = 10
_SHEET_MOST = 60
# Shares of a sheet's cell that its crop takes; the rest is a gap and the picture's name.
_CROP_WIDTH, _CROP_HEIGHT = 0.95, 0.8

_TERMS = {
    "System": "One way of searching a picture. YuNet is the detector that watchlist uses.",
    "Found": "The share of the labelled faces that a system detected.",
    "False": "The number of detections that are on no labelled face.",
    "Windows per false": "How many 20 x 20 windows, at every place and size in the pictures, there "
    "are for each false detection. Higher is better.",
    "Threshold": "The least score that counts as a detection. For YuNet, this is the setting "
    "detection.min_score.",
}
_PAPER_TERMS = {
    "Systems 1 to 16": 'Those of Rowley, Baluja and Kanade, "Neural Network-Based Face Detection", '
    "with four small networks trained anew. The last column gives what the paper reports.",
    "merge(d, n)": "Keeps each place that has n detections within d steps, as one detection. "
    "A step is a twentieth of the box's side, or a factor of 1.2 in size.",
    "AND(d), OR(d), vote(d)": "Keeps what both, either, or two of three detect, within d steps.",
    "Arbiter": "A small network that combines networks 1 to 3. It learns on set A, so it is scored "
    "on B and C only.",
}
_SETS = "The CMU+MIT test sets: A and C by Rowley, Baluja and Kanade, and B by Sung and Poggio."


def results_table(results: Sequence[Result]) -> Table:
    """A row for each system, at its working threshold."""
    headings = ["system", "what", "found", "false", "windows per false", "CPU ms a picture"]
    rows = []
    for result in results:
        system, total = result.system, result.working.total
        odds = f"{total.windows // total.false_detections:,}" if total.false_detections else "-"
        each_ms = 1000 * result.cpu_s / len(results[0].hits)
        rows.append([system.name, system.description, *_cells(total), odds, f"{each_ms:.0f}"])
    if _has_paper(results):
        headings.append("the paper")
        for row, result in zip(rows, results, strict=True):
            row.append(result.system.published)
    return headings, rows


def sets_table(results: Sequence[Result]) -> Table | None:
    """The same by test set, if there are several."""
    if not (parts := _parts(results)):
        return None
    rows = [[result.system.name, *_by_part(result.working, parts)] for result in results]
    return ["system", *_part_headings(parts)], rows


def sweep_table(results: Sequence[Result]) -> Table:
    """A row for each threshold of each system that is swept."""
    parts = _parts(results)
    return ["system", "threshold", "found", "false", *_part_headings(parts)], [
        [result.system.name, f"{point.threshold:g}", *_cells(point.total), *_by_part(point, parts)]
        for result in results
        for point in result.sweep
    ]


def write_report(results: Sequence[Result], path: Path) -> None:
    """One HTML file. It shows crops of the labelled pictures."""
    page = Page("Face detection")
    pictures, faces = len(results[0].hits), results[0].working.total.faces
    page.paragraph(
        f"Each system searched {counted(pictures, 'picture')} with "
        f"{counted(faces, 'labelled face')}. {RULE}"
    )
    page.terms(_TERMS | _PAPER_TERMS if _has_paper(results) else _TERMS)
    page.section("Results")
    page.table(*results_table(results))
    if by_set := sets_table(results):
        page.section("Results by set", _SETS)
        page.table(*by_set)
    page.section(
        "Misses at each threshold", f"A dot marks the threshold in use. {misses.EXPLANATION}"
    )
    page.figure(_plot(results), "Faces missed against false detections, for each system")
    for result in results:
        if result.system.name in _SHEET_SYSTEMS:
            _add_mistakes(page, result)
    page.section("Every threshold")
    page.table(*sweep_table(results))
    page.save(path)


def _has_paper(results: Sequence[Result]) -> bool:
    return any(result.system.published for result in results)


def _part_headings(parts: Sequence[str]) -> list[str]:
    return [f"{measure} in {part}" for part in parts for measure in ("found", "false")]


def _parts(results: Sequence[Result]) -> list[str]:
    parts = list(results[0].working.parts)
    return parts if len(parts) > 1 else []


def _cells(tally: Tally) -> list[str]:
    return [percent(tally.detection_rate), f"{tally.false_detections:,}"]


def _by_part(point: Point, parts: Sequence[str]) -> list[str]:
    cells = []
    for part in parts:
        cells += _cells(point.parts[part]) if part in point.parts else ["-", "-"]
    return cells


def _plot(results: Sequence[Result]) -> Figure:
    figure = Figure((9, 5), layout="constrained")
    axes = figure.subplots()
    swept = [result for result in results if result.sweep]
    for result in swept:
        totals = [point.total for point in (result.working, *result.sweep)]
        false = [total.false_detections for total in totals]
        missed = [1 - total.detected / total.faces for total in totals]
        name = result.system.name
        style, width = "--" if name.isdigit() else "-", 4 if name == "default" else 1.3
        (line,) = axes.plot(false[1:], missed[1:], style, label=name, linewidth=width)
        axes.plot(false[0], missed[0], "o", color=line.get_color(), markersize=5 + width)
    most_false = max(point.total.false_detections for result in swept for point in result.sweep)
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    axes.set(xlabel="False detections", xlim=(-0.3, max(2 * most_false, 10)))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    misses.show_misses(axes, "Faces missed", results[0].working.total.faces)
    figure.legend(title="System", loc="outside right upper")
    return figure


def _add_mistakes(page: Page, result: Result) -> None:
    kinds: dict[str, list[tuple[LabelledPicture, Floats]]] = {
        "missed faces": [],
        "false detections": [],
    }
    for picture, hits in result.hits:
        found, false = match(hits, picture, result.system.merged)
        kinds["missed faces"] += [(picture, box) for box in picture.faces_xyxy[~found]]
        kinds["false detections"] += [(picture, box) for box in hits.xyxy[false]]
    for kind, mistakes in kinds.items():
        shown = mistakes[:: len(mistakes) // (_SHEET_MOST + 1) + 1]
        heading = f"System {result.system.name}: {kind}"
        page.section(heading, f"{len(shown)} of {len(mistakes)} are shown." if shown else "None.")
        if shown:
            page.figure(_sheet(shown), heading)


def _sheet(mistakes: Sequence[tuple[LabelledPicture, Floats]]) -> Figure:
    rows = math.ceil(len(mistakes) / _SHEET_COLUMNS)
    figure = Figure((_SHEET_COLUMNS, rows * _CROP_WIDTH / _CROP_HEIGHT))
    for index, (picture, box) in enumerate(mistakes):
        row, column = divmod(index, _SHEET_COLUMNS)
        corner = column / _SHEET_COLUMNS, 1 - (row + 1) / rows
        axes = figure.add_axes((*corner, _CROP_WIDTH / _SHEET_COLUMNS, _CROP_HEIGHT / rows))
        _show(axes, picture.pixels(), box)
        axes.set_title(printable(picture.path.stem)[-16:], fontsize=6, pad=2, parse_math=False)
    return figure


def _show(axes: Axes, image: Pixels, box: Floats) -> None:
    """The box, with half its side around it."""
    centre, side = centres(box[None])[0], sides(box[None])[0]
    (left, top), (right, bottom) = np.rint([centre - side, centre + side]).astype(int).tolist()
    crop = Image.fromarray(image[..., ::-1]).crop((left, top, right, bottom))
    axes.imshow(crop, extent=(left, right, bottom, top))
    axes.add_patch(Rectangle((box[0], box[1]), *(box[2:] - box[:2]), fill=False, color="orange"))
    axes.set_axis_off()
