"""The oversight report in words and tables, for the terminal, a file and the admin's page."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from watchlist.eval.page import Page
from watchlist.store.period import midnight
from watchlist.store.report import EXPIRING_DAYS, Report, Row, Rows
from watchlist.text import counted, local, percent, unaccented

_ROWS_A_PAGE = 50
_TEMPLATES = Environment(
    loader=PackageLoader("watchlist.eval"), autoescape=True, undefined=StrictUndefined
)
_VERDICTS = {
    "above": "The rate is clearly above the target. See which cameras and entries are rejected "
    "most, and calibrate on this site's footage if none stands out.",
    "within": "The rate is within the target, even if every undecided alarm is false.",
    "unsure": "The rate is not clearly above the target, nor clearly within it. More passages, or "
    "fewer undecided alarms, would settle it.",
    "unknown": "There is no rate, because no stranger's passage was counted in this period.",
}

Columns = Mapping[str, Callable[[Row], str]]


@dataclass(frozen=True)
class Section:
    """A heading, some paragraphs and a table. Each column makes its cell from a row."""

    key: str
    heading: str
    text: list[str]
    columns: Columns
    rows: Rows

    def cells(self, start: int, count: int) -> list[list[str]]:
        """A page of the table."""
        return [
            [cell(row) for cell in self.columns.values()] for row in self.rows.page(start, count)
        ]


def sections(report: Report, search: str = "") -> list[Section]:
    """The whole report. `search` narrows the tables of cameras and entries to matching names."""
    cameras = [row for row in report.cameras() if unaccented(search) in unaccented(row["name"])]
    passages = _numbers("passages")
    counts = _numbers("alarms", "confirmed", "rejected", "pending", "undecidable")
    share: Columns = {"Rejected share": lambda row: percent(row["rejected_share"], 0)}
    person: Columns = {"Name": lambda row: row["name"] or "(erased)", "Ref or id": _ref}
    camera: Columns = {"Camera": lambda row: row["name"]}
    watching: Columns = {
        "False alarm rate": lambda row: _rate(row["false_alarm_rate"]["rate"]),
        "Not watched": lambda row: _duration(row["unwatched_s"]),
    }
    waits: Columns = {
        "Median": lambda row: _duration(row["median_s"]),
        "Nine in ten within": lambda row: _duration(row["p90_s"]),
        "Longest": lambda row: _duration(row["longest_s"]),
    }
    changes, many = report.changes(), report.many_rejections()
    return [
        Section(
            "totals",
            "Totals",
            [
                _period(report),
                "A passage is one person going past a camera. An alarm is undecidable if its "
                "picture or its entry was erased before anyone decided. The rejected share is "
                "among the decided alarms.",
            ],
            {**passages, **counts, **share},
            Rows.of([report.totals()]),
        ),
        _false_alarms(report),
        Section(
            "cameras",
            "By camera",
            [
                "A camera is not watched while it or its daemon is out of order within its hours. "
                "That is recorded from when a daemon first had it."
            ],
            {**camera, **passages, **counts, **watching},
            Rows.of(cameras),
        ),
        Section(
            "review",
            "Time to review",
            ["From an alarm to its first verdict."],
            {**_numbers("reviewed"), **waits},
            Rows.of([report.review()]),
        ),
        Section("changes", "Changes to the list", [], _numbers(*changes), Rows.of([changes])),
        Section(
            "rejected",
            "Entries with many rejections",
            [
                f"{many} or more rejected alarms are more than one entry's share of the target. "
                "They suggest a poor photo, or a look-alike who keeps being stopped."
            ],
            {**person, **_numbers("rejected"), **share},
            report.entries(search, many),
        ),
        Section(
            "photos",
            "Entries with poor photos",
            ["These now have no sharp photo, so they are found less often. Add a better one."],
            {**person, **_numbers("photos")},
            report.poor_photos(),
        ),
        Section(
            "expiring",
            "Entries about to expire",
            [f"Unless renewed, these are erased within {EXPIRING_DAYS} days from now."],
            {**person, "Expires": lambda row: _minute(row["expires"])},
            report.expiring(),
        ),
        Section(
            "days",
            "By day",
            [],
            {"Day": lambda row: row["day"], **passages, **counts},
            Rows.of(report.days()),
        ),
        Section("entries", "By entry", [], {**person, **counts, **share}, report.entries(search)),
    ]


def fragment(
    report: Report, link: Callable[[str, int], str], pages: Mapping[str, int], search: str = ""
) -> Markup:
    """HTML for a page that pages its tables. `pages` and `link` take a section's key."""
    template = _TEMPLATES.get_template("oversight.html")
    parts = sections(report, search)
    return Markup(template.render(sections=parts, size=_ROWS_A_PAGE, pages=pages, link=link))


def document(report: Report) -> Page:
    """The report with all of its rows, to print."""
    page = Page("Watch-list oversight report")
    for section in sections(report):
        page.section(section.heading)
        for paragraph in section.text:
            page.paragraph(paragraph)
        if section.rows.total:
            page.table(list(section.columns), section.cells(0, section.rows.total))
        else:
            page.paragraph("None.")
    return page


def _period(report: Report) -> str:
    start, end = report.period.start, report.period.end
    first = date.fromtimestamp(start)
    opening = str(first) if start == midnight(first) else _minute(start)
    zones = dict.fromkeys(time.localtime(moment).tm_zone for moment in (start, end - 1))
    return (
        f"From {opening if start else 'the first record'} to the end of "
        f"{date.fromtimestamp(end - 1)}, in local time ({' and '.join(zones)}). "
        f"Made at {_minute(report.made)}."
    )


def _false_alarms(report: Report) -> Section:
    rate = report.rate
    text = [
        _VERDICTS[rate.verdict],
        "The realised rate is rejected alarms over strangers' passages, which are all passages "
        "less confirmed alarms. It counts no undecided alarm (pending or undecidable) as false; "
        "the last column counts them all as false.",
    ]
    totals = report.totals()
    alarms = totals["alarms"] - rate.confirmed - rate.rejected - rate.undecided
    passages = totals["passages"] - rate.passages
    if rate.passages and (alarms or passages):
        text.append(
            f"It starts at {_minute(report.rate_start)}, since when both passages and alarms are "
            f"on record. That leaves out {counted(alarms, 'alarm')} and "
            f"{counted(passages, 'passage')}."
        )
    columns: Columns = {
        "Target": lambda row: _rate(row["target"]),
        "Realised": lambda row: _rate(row["rate"]),
        "95% interval": lambda row: (
            f"{_rate(row['low'])} to {_rate(row['high'])}" if row["strangers"] else "-"
        ),
        **_numbers("rejected", "strangers", "undecided"),
        "If undecided are false": lambda row: _rate(row["at_worst"]),
    }
    return Section("rate", "False alarm rate", text, columns, Rows.of([rate.public()]))


def _numbers(*fields: str) -> Columns:
    return {field.capitalize(): f"{{{field}:,}}".format_map for field in fields}


def _ref(row: Row) -> str:
    return str(row["ref"] or row["entry"])


def _rate(share: float | None) -> str:
    """A small share to three figures, never with an exponent."""
    if share is None:
        return "-"
    return f"{float(f'{100 * share:.3g}'):.10f}".rstrip("0").rstrip(".") + "%"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    if round(seconds) < 120:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours:,} h {minutes} min" if hours else f"{minutes} min"


def _minute(timestamp: float) -> str:
    return local(timestamp)[: -len(":00")]
