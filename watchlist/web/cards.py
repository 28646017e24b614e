"""A card: one person's alarms from the same few minutes, as one reviewer sees them."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

from watchlist.store.records import Case, Entry, Verdict

# One visit, in which someone walks from camera to camera. A longer gap is news again.
_VISIT_GAP_S = 600
MOST_SIGHTINGS = 5
"""More would put a phone's buttons a screen away from the faces."""


@dataclass(frozen=True)
class Card:
    """Its alarms are fixed when it is first shown, so a tap never covers one that came later."""

    cases: list[Case]
    reviewer: str

    @property
    def key(self) -> str:
        """Names the card between page and server."""
        return ".".join(case.alarm.id for case in self.cases)

    @property
    def version(self) -> str:
        """Changes with anything that the card shows."""
        return f"{zlib.crc32(repr(self.cases).encode()):x}"

    @property
    def entry(self) -> Entry | None:
        """The listed person."""
        return self.cases[0].entry

    @property
    def best(self) -> Case:
        """The strongest match that still has its picture, among any that are yet to be decided."""
        return max(self.waiting or self.cases, key=lambda case: (case.has_face, -case.alarm.rarity))

    @property
    def waiting(self) -> list[Case]:
        """The alarms that await this reviewer."""
        return [case for case in self.cases if case.review.awaits(self.reviewer)]

    def correctable_to(self, verdict: Verdict) -> list[Case]:
        """The alarms whose last vote says otherwise, and that can still be judged."""
        judged = (case for case in self.cases if case.has_face and case.review.votes)
        return [case for case in judged if case.review.votes[-1].state != verdict]

    @property
    def corrections(self) -> list[Verdict]:
        """The verdicts that a correction could give."""
        return [verdict for verdict in get_args(Verdict) if self.correctable_to(verdict)]

    @property
    def state(self) -> str:
        """`open` while it awaits this reviewer; then the alarms' common state, or `mixed`."""
        states = {case.review.state for case in self.cases}
        if self.waiting:
            return "open"
        return states.pop() if len(states) == 1 else "mixed"


def grouped(newest_first: Iterable[Case], reviewer: str) -> list[Card]:
    """Cards in the order of their newest alarms."""
    groups: list[list[Case]] = []
    latest: dict[str, list[Case]] = {}
    for case in newest_first:
        group = latest.get(case.alarm.entry, [])
        if not _continues(group, case):
            group = latest[case.alarm.entry] = []
            groups.append(group)
        group.append(case)
    return [Card(group, reviewer) for group in groups]


def _continues(group: list[Case], earlier: Case) -> bool:
    if not 0 < len(group) < MOST_SIGHTINGS:
        return False
    return group[-1].alarm.time - earlier.alarm.time <= _VISIT_GAP_S
