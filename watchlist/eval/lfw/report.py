"""The protocol's results as a page, with the paper's figures 2 and 3 redrawn as misses."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from watchlist.eval import misses
from watchlist.eval.lfw.evaluate import SWEEP_ALPHA, SWEEP_TAU, Row
from watchlist.eval.lfw.tables import MEASURES, METHODS, TEMPLATES, photo_sets, tables
from watchlist.eval.page import Page
from watchlist.text import counted

_INCHES = (11, 8)
_ROW_GAP = {"hspace": 0.08}
# Okabe and Ito's colours, which stay apart for the colour-blind.
_COLOURS = {"cos": "#56b4e9", "lda": "#009e73", "evm": "#d55e00", "daemon": "#222222"}
# In points. Each line is thinner than those under it, so that equal curves all show.
_LINE_WIDTHS = (4.5, 0.9)


@dataclass(frozen=True)
class _Line:
    label: str
    result: Row
    colour: object
    dashed: bool = False


def write_page(report: Row, title: str, path: Path) -> None:
    """One HTML file, with nothing to fetch and no photo."""
    page = Page(title)
    page.paragraph(
        f"Of {report['people']:,} people, {report['listed']:,} were put on a list, and the others "
        "are strangers. Each method must name the listed people in new photos, and raise no alarm "
        f"for the strangers. The embedder is {report['encoder']}. The protocol is from Günther, "
        'Cruz, Rudd and Boult, "Toward Open-Set Face Recognition" (2017).'
    )
    if "variants" in report:
        part = "" if report["complete"] else " This is a part of it, so its figures are its own."
        page.paragraph(
            "LFW is Labeled Faces in the Wild, by Huang, Ramesh, Berg and Learned-Miller." + part
        )
    undetected = (
        f"No face was found in {counted(report['undetected'], 'photo')}. Such a probe counts as a "
        "miss if it is a listed person's, and raises no alarm if it is a stranger's."
    )
    page.section("The photos", undetected if report["undetected"] else "")
    page.terms(photo_sets(report))
    page.section("The measures")
    page.terms(MEASURES)
    page.section(
        "The methods",
        "The embedder turns a face into a vector, its embedding. A template is a listed person's "
        "vector, which probes are compared with.",
    )
    page.terms({r["method"]: METHODS[r["method"]] for r in report["results"]} | TEMPLATES)

    page.section("Misses by method", f"{misses.EXPLANATION} This is the paper's figure 3.")
    page.figure(_compare_methods(report), "The share of probes missed, for every method")
    if "sweeps" in report:
        page.section(
            "Misses by the EVM's parameters",
            f"α varies at τ = {SWEEP_TAU}, and τ at α = {SWEEP_ALPHA}, with averaged templates. "
            "This is the paper's figure 2.",
        )
        page.figure(_compare_parameters(report), "The share of probes missed, by alpha and by tau")
    for table in tables(report):
        page.section(table.title, table.note)
        page.table(table.headings, table.rows)
    page.save(path)


def _compare_methods(report: Row) -> Figure:
    figure = Figure(_INCHES, layout="constrained")
    open_sets, (by_rank, one_to_one) = figure.subplots(2, 2, gridspec_kw=_ROW_GAP)
    titles = {"O1": "Strangers seen in training (O1)", "O2": "Strangers never seen (O2)"}
    for axes, (probes, title) in zip(open_sets, titles.items(), strict=True):
        if lines := _by_method(row for row in report["results"] if row["probes"] == probes):
            _plot_open_set(axes, title, lines, report)
        else:
            axes.text(0.5, 0.5, f"{title}: none", ha="center")
            axes.set_axis_off()
    lines = _by_method(report["closed_set"])
    _plot_ranks(by_rank, "No strangers: is the right person among the best?", lines, report)
    _plot(one_to_one, lines, "roc", report["curve_fmrs"], report)
    one_to_one.set(title="Each probe against each listed person", xlabel="Wrong pairs accepted")
    one_to_one.xaxis.set_major_formatter(misses.as_percent)
    figure.legend(*by_rank.get_legend_handles_labels(), loc="outside right upper", handlelength=4)
    return figure


def _compare_parameters(report: Row) -> Figure:
    figure = Figure(_INCHES, layout="constrained")
    symbols = {"alpha": "α", "tau": "τ"}
    for (name, symbol), (left, right) in zip(
        symbols.items(), figure.subplots(2, 2, gridspec_kw=_ROW_GAP), strict=True
    ):
        rows = report["sweeps"][name]
        colours = colormaps["viridis_r"](np.linspace(0.1, 1, len(rows)))
        lines = [
            _Line(f"{symbol} = {row[name]}", row, colour)
            for row, colour in zip(rows, colours, strict=True)
        ]
        _plot_open_set(left, f"All strangers (O3), by {symbol}", lines, report)
        _plot_ranks(right, f"No strangers, by {symbol}", lines, report)
        right.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _by_method(rows: Iterable[Row]) -> list[_Line]:
    return [
        _Line(f"{r['method']}, {r['template']}", r, _COLOURS[r["method"]], r["template"] == "max")
        for r in rows
    ]


def _plot_open_set(axes: Axes, title: str, lines: list[_Line], report: Row) -> None:
    _plot(axes, lines, "curve", report["curve_fars"], report)
    axes.set(title=title, xlabel="False alarm rate (FAR)")
    axes.xaxis.set_major_formatter(misses.as_percent)


def _plot_ranks(axes: Axes, title: str, lines: list[_Line], report: Row) -> None:
    _plot(axes, lines, "cmc", range(1, len(lines[0].result["cmc"]) + 1), report)
    axes.set(title=title, xlabel="Best matches looked at (rank)")
    axes.xaxis.set_major_formatter("{x:g}")


def _plot(axes: Axes, lines: list[_Line], key: str, xs: Sequence[float], report: Row) -> None:
    """Each result holds, under `key`, the share found at each of `xs`."""
    for line, width in zip(lines, np.linspace(*_LINE_WIDTHS, len(lines)), strict=True):
        missed = 1 - np.array(line.result[key], float)
        style = "--" if line.dashed else "-"
        axes.plot(xs, missed, style, label=line.label, color=line.colour, linewidth=width)
    axes.set_xscale("log")
    axes.xaxis.set_minor_formatter("")
    misses.show_misses(axes, "Listed people's probes missed", report["counts"]["known"])
