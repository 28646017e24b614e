"""Makes the entries that have a ref match a register: first the difference, then the changes."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from watchlist.enrol.enroller import Enroller
from watchlist.enrol.prepared import Prepared
from watchlist.enrol.sources import Batch, Listing, Problem
from watchlist.enrol.stamps import files_state, stamp
from watchlist.errors import DataError, EntryError, WatchlistError
from watchlist.progress import each
from watchlist.store import entries, erasure, stamps
from watchlist.store.records import Entry, StoredPhoto
from watchlist.store.scrub import scrub
from watchlist.store.store import Store
from watchlist.text import counted, folded
from watchlist.vision.encoder import Encoder

# More removals than both of these look like a register that was cut short or filtered.
_FEW_REMOVALS, _SMALL_SHARE = 5, 0.1


@dataclass(frozen=True)
class Change:
    """What one person's rows ask for. With no `entry`, they are new."""

    listing: Listing
    entry: Entry | None
    details: dict[str, Any] = field(default_factory=dict)
    added: list[StoredPhoto] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)


@dataclass
class Difference:
    """Between a register and the list. `ended` counts people whose expiry there has passed."""

    changes: list[Change] = field(default_factory=list)
    removals: list[Entry] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    unchanged: int = 0
    ended: int = 0
    stamps: dict[str, str] = field(default_factory=dict)
    """By ref, for the people whose photos were all read and found right."""

    def refuse(self, listing: Listing, *errors: WatchlistError) -> None:
        """Note why a person's rows cannot be followed in full."""
        about = listing.details["ref"], listing.details["name"]
        self.problems += [Problem(error, listing.lines, about) for error in errors]


class Sync:
    """One run. The encoder is asked for only if a photo has to be looked at."""

    def __init__(
        self, store: Store, encoder: Callable[[], Encoder], author: str, look_alike: bool = False
    ) -> None:
        self._store, self._encoder, self._author = store, encoder, author
        self._look_alike = look_alike

    @cached_property
    def _enroller(self) -> Enroller:
        return Enroller(self._store, self._encoder(), self._author)

    def compare(self, batch: Batch) -> Difference:
        """What would make the list match the register. Changes nothing."""
        now, listed = self._store.now(), {e.ref: e for e in entries.with_refs(self._store)}
        wanted = [p for p in batch.listings if p.details.get("expires", math.inf) > now]
        difference = Difference(problems=[*batch.problems], ended=len(batch.listings) - len(wanted))
        refs = {listing.details["ref"] for listing in wanted}
        refs.update(text for problem in batch.problems for text in problem.about)
        gone = {entry.id: entry for ref, entry in listed.items() if ref not in refs}
        self._follow(wanted, listed, gone, difference)
        spared = {name for p in difference.problems for name in _unplaced_names(p, listed)}
        adopted = {change.entry.id for change in difference.changes if change.entry}
        difference.removals = [
            e for e in gone.values() if e.id not in adopted and folded(e.name) not in spared
        ]
        return difference

    def check_removals(self, batch: Batch, difference: Difference, allowed: int | None) -> None:
        """Refuse what looks like a broken register, unless this many removals are `allowed`."""
        removals = len(difference.removals)
        if not batch.listings and allowed is None:
            raise DataError("the register has no usable rows, so nothing was changed")
        usual = max(_FEW_REMOVALS, int(entries.count(self._store) * _SMALL_SHARE))
        if removals > (limit := usual if allowed is None else allowed):
            raise DataError(
                f"that would erase {counted(removals, 'entry')}, more than the limit of {limit}, "
                f"so nothing was changed; if it is meant, give --allow-removals {removals}"
            )

    def apply(self, difference: Difference) -> list[Problem]:
        """Make the changes, each person's in one step. Returns those that could not be made."""
        late = Difference()
        if difference.removals:
            erasure.remove_many(self._store, [e.id for e in difference.removals], self._author)
        for change in difference.changes:
            try:
                self._make(change)
            except EntryError as error:  # Someone has changed the list since it was compared.
                late.refuse(change.listing, error)
        if by_ref := difference.stamps:
            listed = entries.with_refs(self._store)
            stamps.put(self._store, {e.id: by_ref[e.ref] for e in listed if e.ref in by_ref})
        scrub(self._store)
        return late.problems

    def put(self, listing: Listing) -> tuple[Entry, bool]:
        """Make one person match their listing, whole or not at all. True if they are new."""
        ref, difference = listing.details["ref"], Difference()
        entry = entries.by_ref(self._store, ref)
        self._follow([listing], {ref: entry} if entry else {}, {}, difference)
        if problems := difference.problems or self.apply(difference):
            raise type(problems[0].error)("; ".join(str(problem.error) for problem in problems))
        new = any(change.entry is None for change in difference.changes)
        return entries.get(self._store, ref), new

    def _make(self, change: Change) -> None:
        if change.entry is None:
            self._enroller.create(change.listing.request(), change.added)
        elif change.added or change.dropped:
            self._enroller.update(
                change.entry, "sync", change.details, change.added, change.dropped
            )
        else:
            entries.edit(self._store, change.entry.id, change.details, self._author)

    def _follow(
        self,
        wanted: list[Listing],
        listed: dict[Any, Entry],
        gone: Collection[str],
        difference: Difference,
    ) -> None:
        """Note each listing's change. Photos are read only if their files may have changed."""
        stamped = stamps.get(self._store, [entry.id for entry in listed.values()])
        unsure = []
        for listing in wanted:
            entry, state = listed.get(listing.details["ref"]), files_state(listing.pictures)
            if entry and state and stamped.get(entry.id) == stamp(state, entry.photos):
                _note(Change(listing, entry, listing.differences(entry)), difference)
            else:
                unsure.append(
                    (listing, state, [entry] if entry else self._adoptable(listing, gone))
                )
        if not unsure:
            return
        prepare, taken = self._enroller.prepare, set[str]()
        progress = "Reading photos" if len(unsure) > 1 else None
        read = each(lambda item: prepare(item[0].pictures, item[2]), unsure, progress)
        for (listing, state, candidates), prepared in zip(unsure, read, strict=True):
            if any(entry.id in taken for entry in candidates):
                candidates = [entry for entry in candidates if entry.id not in taken]
                prepared = prepare(listing.pictures, candidates)
            problems_before = len(difference.problems)
            if change := self._change(listing, candidates, prepared, gone, difference):
                _note(change, difference)
                if change.entry:
                    taken.add(change.entry.id)
                if state and len(difference.problems) == problems_before:
                    photo_ids = {*prepared.known, *(photo.id for photo in change.added)}
                    difference.stamps[listing.details["ref"]] = stamp(state, photo_ids)

    def _adoptable(self, listing: Listing, gone: Collection[str]) -> list[Entry]:
        """The namesakes who have no ref, or one that has left the register."""
        namesakes = entries.named(self._store, listing.details["name"])
        return [entry for entry in namesakes if not entry.ref or entry.id in gone]

    def _change(
        self,
        listing: Listing,
        candidates: list[Entry],
        prepared: Prepared,
        gone: Collection[str],
        difference: Difference,
    ) -> Change | None:
        """What can be done for one person. What cannot is noted in `difference`."""
        request = listing.request()
        entry, vetted = self._enroller.recognise(request, candidates, prepared, by_face=True)
        difference.refuse(listing, *vetted.problems)
        photos = list(vetted.photos)
        if entry:
            details = listing.differences(entry)
            if not (photos or vetted.known) and "name" in details:
                return None  # Another name, and no photo of this face: the ref may be reused.
            # The photo that a refused one was to replace is not known, so all of them stay.
            dropped = [] if vetted.problems else [p for p in entry.photos if p not in vetted.known]
            return Change(listing, entry, details, photos, dropped)
        if not photos:
            return None
        try:
            if not self._look_alike:
                self._enroller.likeness.admit(request.name, photos, leaving=gone)
        except EntryError as error:
            difference.refuse(listing, error)
            return None
        return Change(listing, None, added=photos)


def _note(change: Change, difference: Difference) -> None:
    if change.details or change.added or change.dropped:
        difference.changes.append(change)
    else:
        difference.unchanged += 1


def _unplaced_names(problem: Problem, listed: dict[Any, Entry]) -> set[str]:
    """Whom a failed row may be about, unless its ref and name agree with one entry."""
    names = set(map(folded, problem.about))
    entry = listed.get(problem.about[0]) if problem.about else None
    return set() if entry and folded(entry.name) in names else names
