"""A walk test's result in words and tables, for the terminal and for a page to sign."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from markupsafe import Markup

from watchlist.eval.page import Page
from watchlist.recognition.causes import BLURRED_BELOW
from watchlist.text import counted, local

Result = Mapping[str, Any]
Table = tuple[list[str], list[list[str]]]

LEGEND = (
    "Delay runs from the face's first appearance to the alarm. A score that reaches the threshold "
    "raises an alarm. Width, turn and sharpness are of the face's best view; a sharpness under "
    f"{BLURRED_BELOW} is blurred. A figure in brackets is the camera's typical face, since theirs "
    "could not be picked out."
)
_BLANK = "_" * 28
# Some thirty rows then fit on one sheet with the signature.
_SMALL_PRINT = Markup("<style>@media print { body { zoom: .8 } }</style>")


def verdict(result: Result) -> str:
    """Passed or failed, and by what figures."""
    return (
        f"{'Passed' if result['passed'] else 'Failed'}: found {result['found']} of "
        f"{result['expected']} ({result['found'] / result['expected']:.0%}), where "
        f"{100 * result['required']:g}% is required."
    )


def people(result: Result) -> Table:
    """A row for each volunteer and camera, misses first."""
    headings = ["Person", "Camera", "Result", "Delay", "Best score", "Threshold"]
    namesakes = Counter(name for name, _ in {(r["person"], r["entry"]) for r in result["rows"]})
    rows = []
    for row in sorted(result["rows"], key=lambda row: row["found"]):
        face = row["face"] or {}
        shown = "{}" if row["face_is_theirs"] or not face else "({})"
        label = f" ({row['ref'] or row['entry']})" if namesakes[row["person"]] > 1 else ""
        rows.append(
            [
                row["person"] + label,
                row["camera"],
                "found" if row["found"] else f"missed: {row['cause']}",
                _figure("{:.1f} s", row["delay_s"]),
                _figure("{:.5f}", row["psi"]),
                _figure("{:.5f}", row["threshold"]),
                shown.format(_figure("{:.0f} px", face.get("width_px"))),
                shown.format(_figure("{:.0f}°", face.get("turn_degrees"))),
                shown.format(_figure("{:.2f}", face.get("sharpness"))),
            ]
        )
    return [*headings, "Width", "Turn", "Sharpness"], rows


def cameras(result: Result) -> Table:
    """A row for each camera. Everyone but the volunteers is only counted."""
    headings = ["Camera", "Watched", "Volunteers found", "People who passed", "Other alarms"]
    counts = ("found", "passages", "other_alarms")
    return headings, [
        [camera["name"], f"{camera['seconds']:.0f} s", *(f"{camera[c]:,}" for c in counts)]
        for camera in result["cameras"]
    ]


def advice(result: Result) -> dict[str, str]:
    """What to change, once for each camera and cause."""
    problems = {camera["name"]: camera["problem"] for camera in result["cameras"]}
    changes = {f"{name}, camera": f"It failed: {text}." for name, text in problems.items() if text}
    for row in result["rows"]:
        if row["cause"]:
            changes.setdefault(f"{row['camera']}, {row['cause']}", row["advice"])
    return changes


def document(result: Result) -> Page:
    """The page to sign."""
    page = Page("Watch-list walk test")
    page.fragment(_SMALL_PRINT)
    started = local(datetime.fromisoformat(result["time"]).timestamp())
    page.terms(
        {
            "Result": verdict(result),
            "Run": f"{started}, by {result['author']}",
            "Settings": f"{counted(result['listed'], 'entry')} listed; target false alarm rate "
            f"{100 * result['far']:g}%; profile {result['profile']}",
        }
    )
    page.table(*cameras(result))
    page.section("Volunteers")
    page.table(*people(result))
    page.paragraph(LEGEND)
    if changes := advice(result):
        page.section("Likely causes, and what to change")
        page.terms({cause: text.replace("`", "") for cause, text in changes.items()})
    page.section("Sign-off", f"Name {_BLANK} Signature {_BLANK} Date {_BLANK[:14]}")
    return page


def _figure(form: str, value: float | None) -> str:
    return "-" if value is None else form.format(value)
