"""The oversight report's figures for a period: passages, alarms, decisions and upkeep."""

import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

import numpy as np

from watchlist.arrays import Ints
from watchlist.store import daemons, entries, entry_index, footfall, upkeep
from watchlist.store.alarms import ledger
from watchlist.store.period import Period, midnight
from watchlist.store.rate import SiteRate
from watchlist.store.records import Entry
from watchlist.store.store import Store
from watchlist.text import iso

EXPIRING_DAYS = 30

# Fewer rejected alarms than this are no pattern, however long the list is.
_LEAST_REJECTIONS = 3
# A passage is counted at most this long after its alarm.
_COUNTED_WITHIN_S = 60
# A longer period's table of days starts with the first day on which something happened.
_LONGEST_PADDED_S = 367 * 86400
_AT_ONCE = 2000
_PASSAGES = [("time", "f8"), ("camera", "u8"), ("far", "f8"), ("count", "i8")]

Row = dict[str, Any]


@dataclass(frozen=True)
class Rows:
    """A table that may be as long as the list, so it is read a page at a time."""

    total: int
    page: Callable[[int, int], list[Row]]
    """Takes the first row's place, and how many rows."""

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Rows":
        """A table that is in memory already."""
        return cls(len(rows), lambda start, count: list(rows[start : start + count]))

    def __iter__(self) -> Iterator[Row]:
        for start in range(0, self.total, _AT_ONCE):
            yield from self.page(start, _AT_ONCE)


class Report:
    """Each row of counts has `alarms`, the number in each state, and `rejected_share`."""

    def __init__(self, store: Store, period: Period) -> None:
        self._store, self.period, self.made = store, period, time.time()
        self._alarms = ledger.rows(store, period.start, period.end)
        self._passages, self._cameras = _passages(store, period)
        self._cameras |= ledger.cameras(store)
        # Alarms from before passages were counted have no denominator, and passages from before
        # the oldest alarms that are kept have no numerator.
        counted = footfall.first_counted(store) or period.end
        kept = store.now() - store.retention.alarm_days * 86400
        self.rate_start = max(period.start, counted - _COUNTED_WITHIN_S, kept)
        self.rate = self._rate(self._alarms["time"], self._alarms["state"], self._passages)

    def totals(self) -> Row:
        """The counts for the whole period."""
        (counts,) = _by_state(np.zeros(len(self._alarms), int), self._alarms["state"], 1)
        return {"passages": int(self._passages["count"].sum())} | _counts(counts)

    def days(self) -> list[Row]:
        """The counts for each local day, up to today."""
        start, end = self.period.start, self.period.end
        times = np.r_[self._alarms["time"], self._passages["time"]]
        if end - start > _LONGEST_PADDED_S:
            start = max(start, times.min(initial=self.made))
        days = Period(start, max(min(end, times.max(initial=self.made) + 1), start + 1)).days()
        ends = [midnight(day) for day in days[1:]]
        alarm_days = np.searchsorted(ends, self._alarms["time"], "right")
        passage_days = np.searchsorted(ends, self._passages["time"], "right")
        passages = np.bincount(passage_days, self._passages["count"], len(days))
        counts = _by_state(alarm_days, self._alarms["state"], len(days))
        return [
            {"day": date.isoformat(day), "passages": int(passed)} | _counts(own)
            for day, passed, own in zip(days, passages, counts, strict=True)
        ]

    def cameras(self) -> list[Row]:
        """Each camera's counts, rate and seconds unwatched, the most often rejected first."""
        unwatched = daemons.unwatched(self._store, self.period.start, self.period.end)
        camera, times, states = (self._alarms[c].copy() for c in ("camera", "time", "state"))
        rows = []
        for name in sorted({*self._cameras.values(), *unwatched}):
            number = ledger.camera_number(name)
            own, passages = np.flatnonzero(camera == number), self._passages
            passages = passages[passages["camera"] == number]
            if len(own) or len(passages) or name in unwatched:
                row = {"name": name, "passages": int(passages["count"].sum())}
                row |= _counts(np.bincount(states[own], minlength=len(ledger.STATES)))
                row["false_alarm_rate"] = self._rate(times[own], states[own], passages).public()
                rows.append(row | {"unwatched_s": unwatched.get(name)})
        return sorted(rows, key=lambda row: (-row["rejected"], -row["alarms"]))

    def entries(self, search: str = "", least_rejected: int = 0) -> Rows:
        """The counts for each entry that had an alarm, the most often rejected first."""
        numbers, groups = np.unique(self._alarms["entry"], return_inverse=True)
        counts = _by_state(groups, self._alarms["state"], len(numbers))
        rejected, total = counts[:, ledger.STATES.index("rejected")], counts.sum(axis=1)
        wanted = rejected >= least_rejected
        if search:
            found, _ = entry_index.search(self._store.redis, search, None, [], 0, sys.maxsize)
            wanted &= np.isin(numbers, np.array([*map(ledger.number, found)], np.uint64))
        order = np.flatnonzero(wanted)
        rank = rejected[order] * (len(self._alarms) + 1) + total[order]
        order = order[np.argsort(-rank, kind="stable")]

        def page(start: int, count: int) -> list[Row]:
            own = {ledger.id_of(numbers[row]): counts[row] for row in order[start : start + count]}
            listed = entries.by_ids(self._store, list(own))
            return [_named(id_, listed.get(id_)) | _counts(own[id_]) for id_ in own]

        return Rows(len(order), page)

    def many_rejections(self) -> int:
        """How many stand out: three standard deviations over an entry's share of the target."""
        allowed = (self.rate.target or 0) * self.rate.strangers
        share = allowed / max(entries.count(self._store), 1)
        return max(math.ceil(share + 3 * math.sqrt(share)), _LEAST_REJECTIONS)

    def review(self) -> Row:
        """The seconds from an alarm to its first verdict."""
        waits = self._alarms["review_s"]
        waits = waits[~np.isnan(waits)].clip(0)
        marks = np.percentile(waits, [50, 90, 100]).tolist() if len(waits) else [None] * 3
        names = ("median_s", "p90_s", "longest_s")
        return {"reviewed": len(waits)} | dict(zip(names, marks, strict=True))

    def changes(self) -> dict[str, int]:
        """How many changes of each kind the list had."""
        return upkeep.changes(self._store, self.period)

    def expiring(self) -> Rows:
        """Entries that expire within `EXPIRING_DAYS` of now, whatever the period."""
        return self._listed(partial(upkeep.expiring, self._store, EXPIRING_DAYS * 86400))

    def poor_photos(self) -> Rows:
        """Entries that now have no sharp photo."""
        return self._listed(partial(upkeep.with_poor_photos, self._store))

    def public(self) -> Row:
        """The object that `report --json --full` prints."""
        return {
            "from": iso(self.period.start),
            "until": iso(self.period.end),
            "totals": self.totals(),
            "false_alarm_rate": self.rate.public() | {"from": iso(self.rate_start)},
            "days": self.days(),
            "cameras": self.cameras(),
            "entries": list(self.entries()),
            "review": self.review(),
            "changes": self.changes(),
            "expiring": [row | {"expires": iso(row["expires"])} for row in self.expiring()],
            "poor_photos": [row | {"expires": iso(row["expires"])} for row in self.poor_photos()],
            "often_rejected": list(self.entries(least_rejected=self.many_rejections())),
        }

    def lines(self) -> Iterator[Row]:
        """What `report --json` prints: a line for each camera with alarms, then for each entry."""
        for row in self.cameras():
            if row["alarms"]:
                yield {"by": "camera", "name": row["name"], "entry": None} | row
        for row in self.entries():
            yield {"by": "entry"} | row

    def _rate(self, times: Any, states: Ints, passages: Any) -> SiteRate:
        tally = np.bincount(states[times >= self.rate_start], minlength=len(ledger.STATES))
        counts = _counts(tally)
        passages = passages[passages["time"] + footfall.QUARTER_S > self.rate_start]
        passed = int(passages["count"].sum())
        target = round(float(passages["far"] @ passages["count"]) / passed, 12) if passed else None
        undecided = counts["pending"] + counts["undecidable"]
        return SiteRate(passed, counts["confirmed"], counts["rejected"], undecided, target)

    def _listed(self, read: Callable[[int, int], tuple[list[str], int]]) -> Rows:
        def page(start: int, count: int) -> list[Row]:
            listed = entries.by_ids(self._store, read(start, count)[0]).values()
            return [
                _named(entry.id, entry) | {"expires": entry.expires, "photos": len(entry.photos)}
                for entry in listed
            ]

        return Rows(read(0, 1)[1], page)


def _passages(store: Store, period: Period) -> tuple[Any, dict[int, str]]:
    """A row for each camera and quarter of an hour with passages, and the cameras' names."""
    days = list(footfall.between(store, period.start, period.end))
    names = {ledger.camera_number(name): name for name in {counts.camera for counts in days}}
    numbers = {name: number for number, name in names.items()}
    table = np.zeros((len(days), 86400 // footfall.QUARTER_S), _PASSAGES)
    if days:
        quarters_s = footfall.QUARTER_S * np.arange(table.shape[1])
        table["time"] = np.add.outer([86400 * counts.day for counts in days], quarters_s)
        table["camera"] = np.array([[numbers[counts.camera]] for counts in days], np.uint64)
        table["far"] = [[counts.far] for counts in days]
        table["count"] = [counts.passages for counts in days]
    within = (table["time"] + footfall.QUARTER_S > period.start) & (table["time"] < period.end)
    return table[within & (table["count"] > 0)], names


def _by_state(groups: Ints, states: Ints, size: int) -> Ints:
    """Groups x states: how many alarms."""
    width = len(ledger.STATES)
    return np.bincount(groups * width + states, minlength=size * width).reshape(size, width)


def _counts(by_state: Iterable[int]) -> Row:
    counts = dict(zip(ledger.STATES, map(int, by_state), strict=True))
    decided = counts["confirmed"] + counts["rejected"]
    share = counts["rejected"] / decided if decided else None
    ordered = {
        state: counts[state] for state in ("confirmed", "rejected", "pending", "undecidable")
    }
    return {"alarms": sum(counts.values()), **ordered, "rejected_share": share}


def _named(entry_id: str, entry: Entry | None) -> Row:
    name, ref = (entry.name, entry.ref) if entry else (None, None)
    return {"name": name, "entry": entry_id, "ref": ref}
