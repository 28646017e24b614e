"""Keeps a daemon's matcher in step with the store."""

from watchlist.daemon.metrics import Metrics
from watchlist.errors import StoreError
from watchlist.gallery.evm import psi
from watchlist.gallery.matcher import Matcher
from watchlist.recognition.views import RULE
from watchlist.store.mirror import Mirror
from watchlist.store.store import Store
from watchlist.vision.encoder import Encoder


class Follower:
    """`matcher` is replaced, never changed, so any thread may read it."""

    def __init__(self, store: Store, encoder: Encoder, far: float, metrics: Metrics) -> None:
        self.far = far
        self._product, self._metrics = encoder.backend.product, metrics
        self._mirror = Mirror(store, encoder.fingerprint, RULE)
        self.matcher = self._new_matcher()

    @property
    def version(self) -> int:
        """How many changes to the list it has seen."""
        return self._mirror.version

    def follow(self) -> None:
        """Catch up with the list, the profile and `far`.

        Raises `ModelError` if the list is now another encoder's, and `StoreError` for as long as
        the store has lost data. The matcher then keeps the people that it knew.
        """
        if self._mirror.refresh() or self.matcher.far != self.far:
            self.matcher = self._new_matcher()
        if self._mirror.loss:
            raise StoreError(self._mirror.loss)

    def labels(self, entry_id: str) -> tuple[str, str | None, list[str]] | None:
        """An entry's name, ref and lists, from memory. None if it is not listed."""
        return self._mirror.labels(entry_id)

    def _new_matcher(self) -> Matcher:
        mirror, metrics = self._mirror, self._metrics
        matcher = mirror.matcher("passages", self.far, self._product)
        metrics.list_version.set(mirror.version)
        metrics.entries.set(matcher.scope().size)
        metrics.threshold.set(psi(matcher.scope().threshold))
        metrics.far.set(matcher.far)
        return matcher
