"""False alarm rates as tables, and as a page with a chart."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

from watchlist.calibration.rates import TARGETS, Rate, Rates
from watchlist.eval.page import Page, Table
from watchlist.gallery.profile import Profile
from watchlist.text import percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The list that the chart shows, or the longest below it that every group can fill.
_CHARTED_SIZE = 100
_HEADINGS = ["on", "photos", "target", "list", "realised", "95% interval", "times target"]
_HEADINGS += ["1 list in 20", "found", "threshold from"]
_TERMS = {
    "Realised": "The share of strangers who raise an alarm, averaged over lists of that size.",
    "On": "Stills are single photos. Passages are simulated clips of a photo nearing a camera.",
    "Photos": "How many photos each listed person was enrolled from.",
    "1 list in 20": "One list in twenty has a higher rate than this.",
    "Found": "The share of listed people who are named, from a photo that was not enrolled.",
    "Threshold from": "The profile's data or, where they run out, its fitted tail.",
}


def tables(rates: Rates) -> list[Table]:
    """Each group first, and the summaries last, where a terminal leaves them in view."""
    pooled = _table("All strangers", "Lists and strangers are drawn at random.", rates.rates)
    if not rates.groups:
        return [pooled]
    cells: dict[object, list[Rate]] = defaultdict(list)
    for rate in rates.groups:
        cells[rate.kind, rate.photos, rate.target, rate.list_size].append(rate)
    worst = [max(cell, key=lambda rate: rate.realised) for cell in cells.values()]
    return [
        _table("Each group", "The list and the strangers are of one group.", rates.groups),
        _table("Groups mixed", "Lists and strangers are drawn from everyone.", rates.mixed),
        _table("Groups pooled", "The average of the groups' own rates.", rates.rates),
        _table("The worst group", "The highest of the groups' own rates.", worst),
    ]


def _table(title: str, note: str, rates: list[Rate]) -> Table:
    rows: list[list[object]] = [
        [
            *([rate.group] if rate.group else []),
            *(rate.kind, rate.photos, percent(rate.target), rate.list_size),
            percent(rate.realised, 3),
            "{:.3%} to {:.3%}".format(*rate.interval),
            f"{rate.realised / rate.target:.2f}",
            *(percent(rate.worst_lists, 3), percent(rate.found)),
            "fitted tail" if rate.extrapolated else "data",
        ]
        for rate in rates
    ]
    grouped = any(rate.group for rate in rates)
    return Table(title, note, ["group", *_HEADINGS] if grouped else _HEADINGS, rows)


def write_page(rates: Rates, profile: Profile, path: Path) -> None:
    """A report that can be read alone."""
    page = Page("False alarm rates")
    page.paragraph(
        f"How many strangers raise an alarm under profile {profile.id}, which is from "
        f"{profile.origin}. The promise is at most the target, for every group and list."
    )
    shown = [rate for rate in rates.groups or rates.rates if rate.photos == 1]
    longest: dict[object, int] = {}
    for rate in shown:
        if rate.list_size <= _CHARTED_SIZE:
            longest[rate.group] = max(longest.get(rate.group, 0), rate.list_size)
    size = min(longest.values())
    about = f"Each group's realised rate and its 95% interval, on lists of {size} from one photo."
    page.section("Against the target", about)
    page.figure(_chart([rate for rate in shown if rate.list_size == size]), about)
    page.terms(_TERMS)
    for part in reversed(tables(rates)):
        page.section(part.title, part.note)
        page.table(part.headings, part.rows)
    page.save(path)


def _chart(rates: list[Rate]) -> "Figure":
    from matplotlib.figure import Figure

    groups = list(dict.fromkeys(rate.group for rate in rates))
    figure = Figure((9, 1.6 + 0.32 * len(groups)), layout="constrained")
    for axes, target in zip(figure.subplots(1, len(TARGETS), sharey=True), TARGETS, strict=True):
        for kind, marker, shift in (("stills", "o", -0.16), ("passages", "s", 0.16)):
            own = [rate for rate in rates if (rate.kind, rate.target) == (kind, target)]
            middle = [100 * rate.realised for rate in own]
            arms = [
                [100 * abs(rate.interval[end] - rate.realised) for rate in own] for end in (0, 1)
            ]
            places = [groups.index(rate.group) + shift for rate in own]
            axes.errorbar(middle, places, xerr=arms, fmt=marker, ms=4, label=kind, clip_on=False)
        axes.axvline(100 * target, color="black", linestyle="--", label="target")
        axes.set(title=f"Target {percent(target)}", xlabel="Strangers who raise an alarm, %")
        axes.set(xlim=(0, None), ylim=(len(groups) - 0.5, -0.5))
        axes.set_yticks(range(len(groups)), [g or "Everyone" for g in groups], parse_math=False)
        axes.grid(axis="x", alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
