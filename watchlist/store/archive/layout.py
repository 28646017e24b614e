"""The files in an export. Each `.jsonl` file holds one kind of row."""

from dataclasses import dataclass, field

from watchlist.store.records import Alarm, Entry, Record, Review

FORMAT = 2
"""Format 2 added fields and files to format 1, which reads as if those were empty."""


@dataclass(frozen=True)
class Manifest(Record):
    """The one row of `manifest.jsonl`. An export about one person is not `whole`."""

    format: int
    encoder: str
    whole: bool
    rules: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class EntryRow(Record):
    """`vectors` has each photo's id, and what the photo adds to the template, in base 64."""

    entry: Entry
    vectors: dict[str, str]


@dataclass(frozen=True)
class AlarmRow(Record):
    """An alarm with its votes and their notes."""

    alarm: Alarm
    review: Review


@dataclass(frozen=True)
class Pair(Record):
    """A field of a Redis hash, with its value."""

    key: str
    value: str


@dataclass(frozen=True)
class Gap(Record):
    """A time when a camera was not watched, as `gaps` stores it."""

    gap: str
    end: float


def photo_file(entry_id: str, photo_id: str) -> str:
    """Where an enrolment photo is."""
    return f"photos/{entry_id}/{photo_id}.jpg"


def face_file(alarm: Alarm) -> str:
    """Where an alarm's image is, if it was still kept."""
    return f"alarms/{alarm.id}.jpg"
