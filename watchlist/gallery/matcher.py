"""The decision: who, if anyone, an embedding is, at a given false alarm rate."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from watchlist.arrays import Bools, Floats, Ints
from watchlist.compute.backend import Product
from watchlist.gallery.caution import NEAR_MISS_SHARE, SHORT_LIST, own_size
from watchlist.gallery.crowd import Crowd
from watchlist.gallery.profile import Kind, Profile
from watchlist.gallery.roster import Roster

# Bounds the memory for one matrix product.
_PRODUCTS_AT_ONCE = 8_000_000
# Covers the error of a product in half precision, so that a back end changes no decision.
_ROUNDING = 0.002


@dataclass(frozen=True)
class Match:
    """The entry that fits best. It raises an alarm if it `passes` and is not `ignored`."""

    entry: str
    name: str
    ignored: bool
    score: float
    threshold: float
    rarity: float

    @property
    def passes(self) -> bool:
        """Whether the score reaches the threshold."""
        return self.score >= self.threshold

    @property
    def alarming(self) -> bool:
        """Whether this is someone to raise an alarm for."""
        return self.passes and not self.ignored


@dataclass(frozen=True)
class ListScope:
    """The part of the list that applies to a camera, until the next entry in it expires."""

    size: int
    """How many entries can raise an alarm."""
    counts_as: float
    """The size that sets the threshold, before a camera's caution."""
    threshold: float
    active: Bools
    widest: float
    """The largest λ among the active rows."""
    short_list: frozenset[tuple[bytes, float]]
    """The id and λ of each entry that can raise an alarm, so a new photo shows. Empty if long."""
    made: float
    until: float


class Matcher:
    """Decides against one state of the list. `now` is the time that expiries are compared with."""

    def __init__(
        self,
        profile: Profile,
        roster: Roster,
        kind: Kind,
        far: float,
        product: Callable[[Floats], Product],
        now: Callable[[], float] = time.time,
    ) -> None:
        self.profile, self.roster, self.kind, self.far = profile, roster, kind, far
        self._product, self._now = product(roster.templates), now
        self._scopes: dict[tuple[str, ...], ListScope] = {}

    def scope(self, lists: tuple[str, ...] = ()) -> ListScope:
        """The threshold, and what follows from it, for these lists or for all."""
        now, roster = self._now(), self.roster
        scope = self._scopes.get(lists)
        if scope is None or not scope.made <= now < scope.until:
            active = (roster.on(lists) | roster.ignore) & (roster.expires > now)
            (alarming,) = np.nonzero(active & ~roster.ignore)
            few = alarming if len(alarming) < SHORT_LIST else alarming[:0]
            size = own_size(self.profile, self.kind, roster.templates, roster.lambda_, alarming)
            scope = self._scopes[lists] = ListScope(
                len(alarming),
                size,
                self.profile.threshold(self.kind, self.far, size),
                active,
                float(roster.lambda_[active].max(initial=0)),
                frozenset(zip(roster.ids[few].tolist(), roster.lambda_[few].tolist(), strict=True)),
                now,
                roster.expires[active].min(initial=math.inf),
            )
        return scope

    def judge(
        self,
        embedding: Floats,
        small: bool = False,
        lists: tuple[str, ...] = (),
        entry: str | None = None,
        crowd: Crowd | None = None,
    ) -> Match | None:
        """The entry that fits best, or the one asked for, however low it scores.

        `small` says that the embedding rests only on a glimpse of a small face, and `crowd` is
        that of the camera that saw it.
        """
        profile, roster, scope = self.profile, self.roster, self.scope(lists)
        wanted = scope.active & (roster.ids == entry.encode()) if entry else scope.active
        if not wanted.any():
            return None
        allowance = profile.small_allowance if small else 0.0
        rows, scores = self._best(embedding[None], np.array([allowance]), scope, wanted, crowd)
        row, score = rows[0], float(scores[0])
        if crowd and scope.short_list:
            counts_as = crowd.caution.list_size(scope.short_list)
            score -= profile.threshold(self.kind, self.far, counts_as) - scope.threshold
        return Match(
            roster.ids[row].decode(),
            roster.names[row],
            bool(roster.ignore[row]),
            score,
            scope.threshold - allowance,
            profile.rarity(self.kind, score + allowance, scope.counts_as),
        )

    def add_stranger(
        self, crowd: Crowd, embeddings: Floats, small: Bools, lists: tuple[str, ...] = ()
    ) -> None:
        """Count someone who left without matching, from their probes in order."""
        profile, scope = self.profile, self.scope(lists)
        if not scope.active.any():
            return
        # On a long list, each probe costs a pass over all of it, and the last one says enough.
        judged = slice(None) if scope.short_list else slice(-1, None)
        allowances = profile.small_allowance * small[judged]
        _, scores = self._best(embeddings[judged], allowances, scope, scope.active, crowd)
        rarity = profile.rarity(self.kind, float((scores + allowances).max()), scope.size)
        near_miss = rarity < self.far + NEAR_MISS_SHARE
        if scope.short_list:
            crowd.caution.add(scope.short_list, near_miss)
        # A near miss may be a listed person, poorly seen, who must not lower their own next score.
        if not near_miss:
            crowd.add(profile.space, embeddings)

    def screen(
        self, embeddings: Floats, small: Sequence[bool], lists: tuple[str, ...] = ()
    ) -> Bools:
        """Which embeddings may pass, and so are worth judging.

        This is one matrix product on the back end, and it rules out nearly all strangers.
        """
        space, scope = self.profile.space, self.scope(lists)
        may_pass = np.zeros(len(embeddings), bool)
        step = max(_PRODUCTS_AT_ONCE // max(len(self.roster), 1), 1)
        for start in range(0, len(embeddings) if scope.widest else 0, step):
            batch = slice(start, start + step)
            probes = space.project(embeddings[batch])
            threshold = scope.threshold - self.profile.small_allowance * np.array(small[batch])
            # A template passes within this cosine distance of each probe, for each unit of its λ.
            reach = space.room(probes) * np.exp(-threshold / space.kappa) + _ROUNDING
            owners, rows, cosines = self._product(probes, 1 - float(reach.max()) * scope.widest)
            near = scope.active[rows] & (1 - cosines <= reach[owners] * self.roster.lambda_[rows])
            may_pass[start + owners[near]] = True
        return may_pass

    def _best(
        self,
        embeddings: Floats,
        allowances: Floats,
        scope: ListScope,
        wanted: Bools,
        crowd: Crowd | None,
    ) -> tuple[Ints, Floats]:
        """Each probe's best wanted row, and its score less what the list or the crowd shares."""
        profile, space, roster = self.profile, self.profile.space, self.roster
        probes, (rows,) = space.project(embeddings), np.nonzero(scope.active)
        # Copying most of a long list would cost more than comparing with the rest of it too.
        if 2 * len(rows) < len(roster):
            cosines = probes @ roster.templates[rows].T
        else:
            cosines = (probes @ roster.templates.T)[:, rows]
        scores = space.score(cosines, space.room(probes), roster.lambda_[rows])
        places = np.where(wanted[rows], scores, -np.inf).argmax(axis=1)
        best = rows[places]
        # The list and the camera witness the same thing, so only the larger correction counts.
        lift = crowd.lift(profile, roster.templates[best], roster.lambda_[best]) if crowd else 0.0
        crowding = profile.crowding(self.kind, scores + allowances[:, None])
        return best, scores[np.arange(len(best)), places] - np.maximum(crowding, lift)
