"""The page that answers an access request, in words for the person who asked."""

import time

from watchlist.eval.page import Page
from watchlist.settings.store import Retention
from watchlist.store.access import Dossier
from watchlist.store.audit import AuditRecord
from watchlist.store.records import NEVER, Entry
from watchlist.text import counted, local

_OUTCOMES = {
    "pending": "Not yet decided",
    "confirmed": "Judged to be you",
    "rejected": "Judged to be someone else",
    "undecidable": "Closed without a decision",
}
_EVENTS = {
    "add": "You were put on the list",
    "edit": "Your details were changed",
    "sync": "Your details were brought into line with the site's register",
    "renew": "Your time on the list was extended",
    "add-photos": "Photos were added",
    "remove-photo": "A photo was erased",
    "review": "An alarm was reviewed",
    "correct": "The decision on an alarm was corrected",
    "trial": "You took part in a test of the cameras",
    "export": "A copy of your records was made",
    "restore": "Your entry was put back from a backup",
    "remove": "You were taken off the list, and your name and photos were erased",
    "remove-again": "Photos that had come back after a fault were erased again",
    "expire": "Your time on the list ended, and your name and photos were erased",
}


def access_page(dossier: Dossier, retention: Retention) -> str:
    """One HTML document, with its images inside it."""
    page = Page("What this watch list holds about you")
    page.paragraph(
        f"This is how things stood on {local(time.time())}. Times are the site's local time. The "
        "site's cameras compare passing faces with a list of people. A close likeness raises an "
        "alarm, which a person then checks. Nothing is stored of a face that raises no alarm."
    )
    if dossier.entry:
        _listed(page, dossier.entry)
        for number, photo in enumerate(dossier.photos, 1):
            page.image(photo.jpeg, "image/jpeg", f"Your listed photo {number}")
    else:
        page.section(
            "You are not on the list",
            "Your name, photos and face measurements have been erased, and so have the pictures of "
            f"your alarms. What remains is below, under the number {' and '.join(dossier.ids)}.",
        )
    _alarms(page, dossier)
    page.section("What was done, and when")
    page.table(["Time", "Event"], ((local(r["time"]), _event(r)) for r in dossier.records))
    page.section("How long this is kept")
    page.terms(
        {
            "Your entry and photos": "Until you are taken off the list, or your time on it ends",
            "An alarm's picture": f"{retention.face_days:g} days, or "
            f"{retention.rejected_face_hours:g} hours if it is judged to be someone else",
            "An alarm's time, camera and outcome": f"{retention.alarm_days:g} days",
            "The record of what was done": "For good, under a number and without your name",
        }
    )
    page.paragraph(
        "The other files beside this page hold the same records, in a form for computers. To have "
        "something corrected or erased, ask whoever gave you this page."
    )
    return page.render()


def _listed(page: Page, entry: Entry) -> None:
    page.section("You are on the list")
    purpose = "To keep you from being mistaken for someone else" if entry.ignore else None
    details = {
        "Name": entry.name,
        "Reference": entry.ref,
        "Reason": entry.reason,
        "Purpose": purpose or "To raise an alarm when a camera sees you",
        "Lists": ", ".join(entry.lists),
        "Listed since": local(entry.added),
        "Listed until": "No end is set" if entry.expires >= NEVER else local(entry.expires),
        "Number in the records": entry.id,
    }
    page.terms({label: value for label, value in details.items() if value})
    page.paragraph(
        "These photos are kept, each with measurements of the face that cameras compare against."
    )


def _alarms(page: Page, dossier: Dossier) -> None:
    if not dossier.alarms:
        page.section("Alarms", "No alarm about you is on record.")
        return
    page.section(
        "Alarms",
        f"The record has {counted(len(dossier.alarms), 'alarm')} about you. An alarm is a "
        "likeness, and can be wrong. Only pictures judged to show you are included.",
    )
    rows = (
        (
            local(case.alarm.time),
            case.alarm.camera,
            _OUTCOMES[case.review.state],
            " / ".join(vote.note for vote in case.review.votes if vote.note),
        )
        for case, _ in dossier.alarms
    )
    page.table(["Time", "Camera", "Outcome", "Reviewers' notes"], rows)
    for case, face in dossier.alarms:
        if face:
            caption = f"Camera {case.alarm.camera}, {local(case.alarm.time)}"
            page.paragraph(f"{caption}:")
            page.image(face, "image/jpeg", caption)


def _event(record: AuditRecord) -> str:
    action: str = record["action"]
    event = _EVENTS.get(action, action)
    return f"{event}. The reason given: {record['reason']}" if "reason" in record else event
