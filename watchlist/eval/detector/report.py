"""The results as tables, and as a page with the sweep's plot and sheets of the mistakes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from watchlist.arrays import Floats, Pixels
from watchlist.eval.detector.evaluate import Point, Result
from watchlist.eval.detector.hits import centres, sides
from watchlist.eval.detector.labels import Picture
from watchlist.eval.detector.score import RULE, Tally, match
from watchlist.eval.page import Page

Table = tuple[list[str], list[list[str]]]

_SHEET_SYSTEMS = ("default", "11")
_SHEET_COLUMNS = 10
_SHEET_MOST = 60


def results_table(results: Sequence[Result]) -> Table:
    """A row for each system, with its time for each picture. Sets are shown as found / false."""
    parts = _parts(results)
    headings = ["system", "what", "found", "false", "windows per false", *parts, "cpu ms each"]
    rows = []
    for result in results:
        system, total = result.system, result.working.total
        odds = f"{total.windows // total.false_detections:,}" if total.false_detections else "-"
        cells = [system.name, system.description, *_cells(total), odds]
        each_ms = 1000 * result.cpu_s / len(results[0].hits)
        rows.append([*cells, *_by_part(result.working, parts), f"{each_ms:.0f}"])
    if any(result.system.published for result in results):
        headings.append("paper")
        for row, result in zip(rows, results, strict=True):
            row.append(result.system.published)
    return headings, rows


def sweep_table(results: Sequence[Result]) -> Table:
    """A row for each threshold of each system that is swept."""
    parts = _parts(results)
    return ["system", "threshold", "found", "false", *parts], [
        [result.system.name, f"{point.threshold:g}", *_cells(point.total), *_by_part(point, parts)]
        for result in results
        for point in result.sweep
    ]


def write_report(results: Sequence[Result], path: Path) -> None:
    """One HTML file. It shows crops of the labelled pictures."""
    page = Page("Face detection")
    page.section("Results", RULE)
    page.table(*results_table(results))
    page.section("Threshold sweep", "A dot marks the working threshold.")
    page.figure(_plot(results), "Detection rate against false detections, for each system")
    for result in results:
        if result.system.name in _SHEET_SYSTEMS:
            _add_mistakes(page, result)
    page.section("Every threshold")
    page.table(*sweep_table(results))
    page.save(path)


def _parts(results: Sequence[Result]) -> list[str]:
    parts = list(results[0].working.parts)
    return parts if len(parts) > 1 else []


def _cells(tally: Tally) -> list[str]:
    rate = tally.detection_rate
    return ["-" if rate is None else f"{rate:.1%}", f"{tally.false_detections:,}"]


def _by_part(point: Point, parts: Sequence[str]) -> list[str]:
    return [" / ".join(_cells(point.parts[p])) if p in point.parts else "-" for p in parts]


def _plot(results: Sequence[Result]) -> Figure:
    figure = Figure((9, 5), layout="constrained")
    axes = figure.subplots()
    for result in (result for result in results if result.sweep):
        totals = [point.total for point in (result.working, *result.sweep)]
        false = [total.false_detections for total in totals]
        found = [100 * total.detected / total.faces for total in totals]
        name = result.system.name
        style = "--" if name.isdigit() else "-"
        (line,) = axes.plot(
            false[1:], found[1:], style, label=name, lw=2.5 if name == "default" else 1.2
        )
        axes.plot(false[0], found[0], "o", color=line.get_color())
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    lowest = min(r.working.total.detected / r.working.total.faces for r in results)
    axes.set(xlabel="False detections", ylabel="Faces found (%)", xlim=0)
    axes.set_ylim(max(100 * lowest - 15, 0), 100.5)
    axes.grid(alpha=0.3)
    figure.legend(title="System", loc="outside right upper")
    return figure


def _add_mistakes(page: Page, result: Result) -> None:
    kinds: dict[str, list[tuple[Picture, Floats]]] = {"missed faces": [], "false detections": []}
    for picture, hits in result.hits:
        found, false = match(hits, picture, result.system.merged)
        kinds["missed faces"] += [(picture, box) for box in picture.faces_xyxy[~found]]
        kinds["false detections"] += [(picture, box) for box in hits.xyxy[false]]
    for kind, mistakes in kinds.items():
        shown = mistakes[:: len(mistakes) // (_SHEET_MOST + 1) + 1]
        heading = f"System {result.system.name}: {kind}"
        page.section(heading, f"{len(shown)} of {len(mistakes)} are shown." if shown else "None.")
        if shown:
            rows = -(-len(shown) // _SHEET_COLUMNS)
            figure = Figure((_SHEET_COLUMNS, 1.15 * rows))
            for index, (picture, box) in enumerate(shown):
                row, column = divmod(index, _SHEET_COLUMNS)
                place = (column / _SHEET_COLUMNS, 1 - (row + 1) / rows, 0.095, 0.85 / rows)
                axes = figure.add_axes(place)
                _show(axes, picture.pixels(), box)
                axes.set_title(picture.path.stem[-16:], fontsize=6, pad=2, parse_math=False)
            page.figure(figure, heading)


def _show(axes: Axes, image: Pixels, box: Floats) -> None:
    """The box, with half its side around it."""
    centre, side = centres(box[None])[0], sides(box[None])[0]
    (left, top), (right, bottom) = np.rint([centre - side, centre + side]).astype(int).tolist()
    crop = Image.fromarray(image[..., ::-1]).crop((left, top, right, bottom))
    axes.imshow(crop, extent=(left, right, bottom, top))
    axes.add_patch(Rectangle((box[0], box[1]), *(box[2:] - box[:2]), fill=False, color="orange"))
    axes.set_axis_off()
