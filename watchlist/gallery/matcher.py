"""The decision: who, if anyone, an embedding is, at a given false alarm rate."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from watchlist.arrays import Floats, Ints
from watchlist.compute.backend import Product
from watchlist.gallery import evm
from watchlist.gallery.crowd import Crowd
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
    """The least cosine with which each template can pass; infinite for those that do not apply."""
    until: float

    @cached_property
    def least(self) -> float:
        """Below this cosine, no template can pass."""
        return float(self.bounds.min(initial=math.inf))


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
            lowest = threshold - self.profile.small_allowance
            bounds = evm.cosine_bound(lowest, roster.kappa, roster.lambda_)
            until = roster.expires[active].min(initial=math.inf)
            scope = Scope(size, threshold, np.where(active, bounds, np.inf), until)
            self._scopes[lists] = scope
        return scope

    def candidates(
        self, vectors: Floats, lists: tuple[str, ...] = (), everyone: bool = False
    ) -> list["Candidates"]:
        """For each embedding, the entries that may pass, or `everyone` in scope."""
        scope = self.scope(lists)
        step = max(_PRODUCTS_AT_ONCE // max(len(self.roster), 1), 1)
        found = []
        for start in range(0, len(vectors), step):
            probes = self.profile.space.project(vectors[start : start + step])
            owners, rows, cosines = self._product(probes, -math.inf if everyone else scope.least)
            kept = np.isfinite(scope.bounds[rows]) if everyone else cosines >= scope.bounds[rows]
            cuts = np.searchsorted(owners[kept], range(1, len(probes)))
            parts = zip(np.split(rows[kept], cuts), np.split(cosines[kept], cuts), strict=True)
            found += [Candidates(self, scope, *part) for part in parts]
        return found


@dataclass(frozen=True)
class Candidates:
    """Rows of the roster, and one embedding's cosine with each."""

    matcher: Matcher
    scope: Scope
    rows: Ints
    cosines: Floats

    def best(self, crowd: Crowd | None = None, small: bool = False) -> Match | None:
        """The one with the highest score, after what the camera's crowd shares is taken off."""
        if not len(self.rows):
            return None
        matcher, roster, rows = self.matcher, self.matcher.roster, self.rows
        cosines = self.cosines - crowd.excess(roster.templates[rows]) if crowd else self.cosines
        scores = evm.score(cosines, roster.kappa[rows], roster.lambda_[rows])
        row, score = rows[scores.argmax()], float(scores.max())
        allowance = matcher.profile.small_allowance * small
        return Match(
            roster.ids[row].decode(),
            roster.names[row],
            bool(roster.ignore[row]),
            score,
            self.scope.threshold - allowance,
            matcher.profile.rarity(matcher.kind, score + allowance, self.scope.size),
        )
