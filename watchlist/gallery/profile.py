"""A calibration profile: aggregates about strangers, from which thresholds follow."""

import hashlib
import io
import json
import logging
import zipfile
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from importlib.resources import files
from typing import Any, Literal

import numpy as np

from watchlist.arrays import Floats
from watchlist.errors import DataError
from watchlist.gallery import format1
from watchlist.gallery.space import Space
from watchlist.gallery.tail import Tail
from watchlist.gallery.traits import Traits

log = logging.getLogger(__name__)

Kind = Literal["stills", "passages"]

FORMAT = 2
MARGIN = 0.85
"""Thresholds aim at this share of the target, because the worst group's rate is an estimate."""

FOUND_RATES = np.logspace(-1, -12, 23)
"""The shares of stranger-and-template pairs at whose thresholds `Profile.found` was counted."""

CROWDING_WEIGHT = 2.0
"""Shared conditions widen strangers' scores as well as raising them, so a rise counts double.
At 1, such strangers alarm at twice the target; more finds fewer listed people."""

# A listed person resembles their own entry, and perhaps a twin's. A stranger who shares a mask or a
# camera with the list resembles the next ones too. Taking the median over these ranks, from 1,
# lets up to six entries of one person stand before they lower each other.
_CROWDED_RANKS = np.arange(3, 12)

_ARRAYS = ("mean", "centres", "weights", "nuisance")
_PLAIN_FIELDS = ("encoder", "rule", "origin", "groups", "small_allowance", "site_shift")


@dataclass(frozen=True)
class Profile:
    """Belongs to one encoder and one way of fusing views. Holds nobody's template."""

    encoder: str
    rule: int
    origin: str
    groups: int
    """How many groups of people the tails are the worst of. With 1, other groups are unchecked."""
    space: Space
    traits: Traits
    tails: dict[Kind, Tail]
    small_allowance: float = 0.0
    """How much lower strangers score on a glimpse of a small face. So does the threshold."""
    site_shift: float = 0.0
    """How much higher strangers' passages score at this site than the tail says."""
    found: dict[int, list[float]] = field(default_factory=dict)
    """By face width: the share of passages found from one photo, at each of `FOUND_RATES`."""

    @cached_property
    def id(self) -> str:
        """Names the profile in alarms and in the audit log."""
        return hashlib.sha256((self.space.id + self._header()).encode()).hexdigest()[:12]

    def space_for(self, encoder: str) -> Space | None:
        """Where that encoder's templates are fitted; None if the profile is another's."""
        return self.space if encoder == self.encoder else None

    def score_at(self, kind: Kind, rate: Floats | float) -> Floats:
        """The score that this share of the worst group's pairs reach, at this site."""
        return self.tails[kind].score_at(rate) + self._shift(kind)

    def threshold(self, kind: Kind, far: float, templates: float) -> float:
        """The score at which a list of this size holds the false alarm rate."""
        return float(self.score_at(kind, _pair_rate(far, templates)))

    def extrapolates(self, kind: Kind, far: float, templates: int) -> bool:
        """Whether that threshold lies beyond the data, and rests on the fitted tail."""
        return _pair_rate(far, templates) < self.tails[kind].lowest_measured_rate

    def rarity(self, kind: Kind, score: float, templates: float) -> float:
        """At most this share of strangers score this high against a list of this size."""
        rate = self.tails[kind].rate_at(score - self._shift(kind))
        return min(rate * max(templates, 1) / MARGIN, 1.0)

    def crowding(self, kind: Kind, scores: Floats) -> Floats:
        """What to take off a probe that resembles more of the list than any fitted stranger would.

        `scores` has a probe's score against every entry along its last axis. The result is never
        negative, so the tail's rate stays an upper bound. It is 0 for a list too short to tell.
        """
        size, deepest = scores.shape[-1], _CROWDED_RANKS[-1]
        if size < deepest:
            return np.zeros(scores.shape[:-1], scores.dtype)
        best = np.sort(np.partition(scores, -deepest)[..., -deepest:])[..., ::-1]
        # Benard's approximation to the share of draws above the median of each rank.
        expected = self.score_at(kind, (_CROWDED_RANKS - 0.3) / (size + 0.4))
        excess = np.median(best[..., _CROWDED_RANKS - 1] - expected, axis=-1)
        crowding: Floats = CROWDING_WEIGHT * np.maximum(excess, 0)
        return crowding

    def share_found(self, far: float, templates: float, face_px: float) -> float | None:
        """Of listed people whose face gets this wide. None if calibration could not measure it."""
        if not self.found or face_px < min(self.found):
            return None
        thresholds = self.tails["passages"].score_at(FOUND_RATES)
        threshold, widths = self.threshold("passages", far, templates), sorted(self.found)
        shares = [np.interp(threshold, thresholds, self.found[width]) for width in widths]
        return float(np.interp(face_px, widths, shares))

    def to_bytes(self) -> bytes:
        """A NumPy `.npz` archive: four arrays and a JSON header."""
        buffer, arrays = io.BytesIO(), {name: getattr(self.space, name) for name in _ARRAYS}
        np.savez_compressed(buffer, header=self._header().encode(), **arrays)
        return buffer.getvalue()

    @staticmethod
    def from_bytes(data: bytes) -> "Profile":
        """The reverse of `to_bytes`. An earlier format is converted."""
        try:
            with np.lib.npyio.NpzFile(io.BytesIO(data)) as archive:
                header, arrays = json.loads(archive["header"].item()), dict(archive)
            if header["format"] > FORMAT:
                raise DataError("the profile is from a newer watchlist; upgrade to use it")
            if header["format"] == 1:
                if format1.is_from_shipped(header):
                    if header["site_shift"]:
                        log.warning(format1.FOOTAGE_DROPPED)
                    return Profile.shipped(header["encoder"])
                header, arrays = format1.converted(header, arrays)
            return _read(header, arrays)
        except (ValueError, KeyError, TypeError, zipfile.BadZipFile):
            raise DataError("not a profile that `watchlist calibrate` made") from None

    @staticmethod
    @cache
    def shipped(encoder: str = "") -> "Profile":
        """The one that comes with this encoder's embedder, or else the default embedder's."""
        folder = files("watchlist.gallery") / "shipped"
        own = folder / f"{encoder.rpartition('-')[0]}.npz"
        return Profile.from_bytes((own if own.is_file() else folder / "sface.npz").read_bytes())

    def _shift(self, kind: Kind) -> float:
        return self.site_shift if kind == "passages" else 0.0

    def _header(self) -> str:
        header = {name: getattr(self, name) for name in _PLAIN_FIELDS}
        header |= {"format": FORMAT, "kappa": self.space.kappa, "lambda": self.space.lambda_}
        header |= {"traits": asdict(self.traits), "found": self.found}
        header |= {"tails": {kind: asdict(tail) for kind, tail in self.tails.items()}}
        return json.dumps(header, sort_keys=True)


def _pair_rate(far: float, templates: float) -> float:
    """Each template's share of the target."""
    return MARGIN * far / max(templates, 1)


def _read(header: dict[str, Any], arrays: dict[str, Floats]) -> Profile:
    parts = {name: arrays[name] for name in _ARRAYS}
    return Profile(
        space=Space(kappa=header["kappa"], lambda_=header["lambda"], **parts),
        traits=Traits(**header["traits"]),
        tails={kind: Tail(**tail) for kind, tail in header["tails"].items()},
        found={int(width): shares for width, shares in header["found"].items()},
        **{name: header[name] for name in _PLAIN_FIELDS},
    )
