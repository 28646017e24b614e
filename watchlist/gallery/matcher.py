"""The decision: who, if anyone, an embedding is, at a given false alarm rate."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from watchlist.arrays import Floats, Ints
from watchlist.compute.backend import Product
from watchlist.gallery import evm
from watchlist.gallery.profile import Kind, Profile
from watchlist.gallery.roster import Roster

_PRODUCTS_AT_ONCE = 8_000_000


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
class Scope:
    """The part of the list that applies to a camera, until the next entry in it expires."""

    size: int
    """How many entries can raise an alarm."""
    threshold: float
    bounds: Floats
    """The cosine that each template needs; infinite for those that do not apply."""
    until: float


class Matcher:
    """Decides against one state of the list."""

    def __init__(
        self,
        profile: Profile,
        roster: Roster,
        kind: Kind,
        far: float,
        product: Callable[[Floats], Product],
    ) -> None:
        self.profile, self.roster, self.kind, self.far = profile, roster, kind, far
        self._product = product(roster.templates)
        self._scopes: dict[tuple[str, ...], Scope] = {}

    def scope(self, lists: tuple[str, ...] = ()) -> Scope:
        """The threshold, and what follows from it, for these lists or for all."""
        now, roster = time.time(), self.roster
        scope = self._scopes.get(lists)
        if scope is None or scope.until <= now:
            active = (roster.on(lists) | roster.ignore) & (roster.expires > now)
            size = int(np.count_nonzero(active & ~roster.ignore))
            threshold = self.profile.threshold(self.kind, self.far, size)
            bounds = evm.cosine_bound(threshold, roster.kappa, roster.lambda_)
            until = roster.expires[active].min(initial=math.inf)
            scope = Scope(size, threshold, np.where(active, bounds, np.inf), until)
            self._scopes[lists] = scope
        return scope

    def match(
        self, vectors: Floats, lists: tuple[str, ...] = (), nearest: bool = False
    ) -> list[Match | None]:
        """For each embedding, the best entry that passes, or with `nearest`, the best of all."""
        scope = self.scope(lists)
        floor = np.where(np.isfinite(scope.bounds), -np.inf, np.inf) if nearest else scope.bounds
        step = max(_PRODUCTS_AT_ONCE // max(len(self.roster), 1), 1)
        return [
            self._best(cosines, np.flatnonzero(cosines >= floor), scope)
            for start in range(0, len(vectors), step)
            for cosines in self._product(self.profile.space.project(vectors[start : start + step]))
        ]

    def _best(self, cosines: Floats, rows: Ints, scope: Scope) -> Match | None:
        if not len(rows):
            return None
        roster = self.roster
        scores = evm.score(cosines[rows], roster.kappa[rows], roster.lambda_[rows])
        row, score = rows[scores.argmax()], float(scores.max())
        return Match(
            roster.ids[row].decode(),
            roster.names[row],
            bool(roster.ignore[row]),
            score,
            scope.threshold,
            self.profile.rarity(self.kind, score, scope.size),
        )
