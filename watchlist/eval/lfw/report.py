"""The LFW results as tables, and as a page with the paper's figures 2 and 3 redrawn."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from watchlist.eval.lfw.evaluate import FARS, Row
from watchlist.text import percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DIR_HEADINGS = [f"DIR at {far}" for far in FARS]
_COLOURS = {"cos": "#0072b2", "lda": "#009e73", "evm": "#d55e00", "daemon": "#222222"}


@dataclass(frozen=True)
class Table:
    """For the terminal and the page alike."""

    title: str
    note: str
    headings: list[str]
    rows: list[list[object]]


def _dirs(row: Row) -> list[str]:
    intervals = row.get("dir_interval", {})
    return [
        percent(rate, 2)
        + (" ({:.1%} to {:.1%})".format(*span) if (span := intervals.get(far)) else "")
        for far, rate in row["dir"].items()
    ]


def tables(report: Row) -> list[Table]:
    """Every figure of the report that is not a curve."""
    variants = [(row["variant"], row) for row in report["variants"]]
    for row in report["sweeps"]["alpha"] + report["sweeps"]["tau"]:
        variants.append((f"evm, alpha {row['alpha']}, tau {row['tau']}", row))
    return [
        Table(
            "Open set",
            "Intervals are 95%, from resampling people. A dash: too few strangers for that rate.",
            ["method", "template", "probes", "rank 1", *_DIR_HEADINGS],
            [
                [r["method"], r["template"], r["probes"], percent(r["rank1"], 2), *_dirs(r)]
                for r in report["results"]
            ],
        ),
        Table(
            "O3 without the doubtful probes",
            "Six strangers seem to be listed under another name, and decide the lowest rate.",
            ["method", "template", *_DIR_HEADINGS],
            [[r["method"], r["template"], *_dirs(r)] for r in report["without_doubtful"]],
        ),
        Table(
            "The daemon at its own thresholds",
            "The thresholds come from the profile, which never saw these strangers.",
            ["target", "strangers", "realised", "DIR"],
            [
                [
                    percent(r["target"]),
                    r["strangers"],
                    percent(r["realised"], 2),
                    percent(r["dir"], 2),
                ]
                for r in report["profile"]
            ],
        ),
        Table(
            "Variants and sweeps",
            "All with averaged templates.",
            ["variant", "probes", "rank 1", *_DIR_HEADINGS],
            [[name, r["probes"], percent(r["rank1"], 2), *_dirs(r)] for name, r in variants],
        ),
    ]


def write_page(report: Row, path: Path) -> None:
    """One HTML file, with nothing to fetch."""
    from matplotlib.figure import Figure

    from watchlist.eval.page import Page

    page = Page("LFW, open set")
    sizes = "G has {gallery:,} photos, S {known:,}, K {known_unknown:,} and U {unknown:,}."
    partial = "" if report["complete"] else " This is a part of LFW, so its figures are its own."
    page.section(
        "Protocol",
        "From Günther, Cruz, Rudd and Boult (2017), on Labeled Faces in the Wild (Huang, Ramesh, "
        f"Berg and Learned-Miller): {sizes.format(**report['counts'])}{partial}",
    )

    figure = Figure((11, 8), layout="constrained")
    for (name, rows), (left, right) in zip(
        report["sweeps"].items(), figure.subplots(2, 2), strict=True
    ):
        lines: list[Line] = [(f"{name} = {row[name]}", {}, row) for row in rows]
        _plot(left, f"CMC on C, by {name}", "Rank", None, lines, "cmc")
        _plot(
            right, f"DIR on O3, by {name}", "False alarm rate", report["curve_fars"], lines, "curve"
        )
    page.section("Figure 2: the EVM's parameters", "α is swept at τ = 250, and τ at α = 0.7.")
    page.figure(figure, "CMC and DIR curves for each value of alpha and of tau")

    figure = Figure((11, 8), layout="constrained")
    (cmc, roc), open_sets = figure.subplots(2, 2)
    closed = _by_method(report["closed_set"])
    _plot(cmc, "CMC on C", "Rank", None, closed, "cmc")
    _plot(roc, "ROC on C", "False match rate", report["curve_fmrs"], closed, "roc")
    for axes, probes in zip(open_sets, ("O1", "O2"), strict=True):
        lines = _by_method(row for row in report["results"] if row["probes"] == probes)
        _plot(axes, f"DIR on {probes}", "False alarm rate", report["curve_fars"], lines, "curve")
    page.section(
        "Figure 3: the methods", "Solid lines average the gallery photos; dashed take the best."
    )
    page.figure(figure, "CMC, ROC and DIR curves for every method")

    for table in tables(report):
        page.section(table.title, table.note)
        page.table(table.headings, table.rows)
    page.save(path)


Line = tuple[str, Row, Row]
"""A label, a line style and a result."""


def _by_method(rows: Iterable[Row]) -> list[Line]:
    return [
        (
            f"{row['method']} {row['template']}",
            {
                "color": _COLOURS[row["method"]],
                "linestyle": "-" if row["template"] == "avg" else "--",
            },
            row,
        )
        for row in rows
    ]


def _plot(
    axes: "Axes", title: str, x_label: str, xs: Sequence[float] | None, lines: list[Line], key: str
) -> None:
    for label, style, row in lines:
        ys = 100 * np.array(row[key], float)
        axes.plot(xs or np.arange(1, len(ys) + 1), ys, label=label, linewidth=1.3, **style)
    axes.set(title=title, xlabel=x_label, ylabel="Probes found (%)", xscale="log")
    axes.set_ylim(max(axes.get_ylim()[0], 88) if axes.get_ylim()[1] > 98 else None, 100.02)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right", fontsize="small", ncols=2)
