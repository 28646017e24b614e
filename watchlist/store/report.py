"""Alarms and their outcomes, by camera and by entry."""

from collections import Counter, defaultdict
from typing import Any

from watchlist.store import alarms
from watchlist.store.store import Store


def report(store: Store, since: float) -> list[dict[str, Any]]:
    """A row for each camera, then for each entry, the most often rejected first.

    `rejected_share` is among the alarms decided, and None if none has been.
    """
    groups: dict[tuple[str, str | None, str | None], Counter[str]] = defaultdict(Counter)
    for case in alarms.history(store):
        if case.alarm.time >= since:
            name = case.entry.name if case.entry else None
            groups["camera", case.alarm.camera, None][case.review.state] += 1
            groups["entry", name, case.alarm.entry][case.review.state] += 1
    ranked = sorted(groups.items(), key=lambda g: (g[0][0], -g[1]["rejected"], -g[1].total()))
    return [
        {
            "by": by,
            "name": name,
            "entry": entry,
            "alarms": counts.total(),
            **{state: counts[state] for state in ("confirmed", "rejected", "pending")},
            "rejected_share": counts["rejected"] / decided if decided else None,
        }
        for (by, name, entry), counts in ranked
        for decided in [counts["confirmed"] + counts["rejected"]]
    ]
