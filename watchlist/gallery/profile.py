"""A calibration profile: aggregates about strangers, from which thresholds follow."""

import hashlib
import io
import json
import zipfile
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib.resources import files
from typing import Literal, Self

import numpy as np

from watchlist.arrays import Floats, unit
from watchlist.errors import DataError
from watchlist.gallery import evm
from watchlist.gallery.tail import Tail
from watchlist.gallery.traits import Traits

Kind = Literal["stills", "passages"]

FORMAT = 1
MARGIN = 0.6
"""Thresholds aim at this share of the target, because lists and cameras vary around the mean."""

_NEGATIVES = 3000
_MAX_COMPONENTS = 512
_PLAIN_FIELDS = ("encoder", "rule", "origin", "small_allowance", "site_shift")


@dataclass(frozen=True)
class Space:
    """Where embeddings are compared, and how strangers are spread there."""

    nuisance: Floats
    """Orthonormal directions that all faces, or all poor pictures, share. They are removed."""
    mean: Floats
    factor: Floats
    """The strangers' covariance is `factor.T @ factor`."""

    @classmethod
    def fit(cls, strangers: Floats, conditions: list[Floats]) -> Self:
        """From embeddings of strangers in photos, and in poorer conditions, which count alike."""
        means = np.array([vectors.mean(axis=0) for vectors in [strangers, *conditions]])
        nuisance = np.linalg.qr(means.T)[0].T
        equal = [np.resize(vectors, strangers.shape) for vectors in [strangers, *conditions]]
        projected = _without(np.concatenate(equal), nuisance)
        mean = projected.mean(axis=0)
        _, spread, axes = np.linalg.svd(projected - mean, full_matrices=False)
        factor = (spread[:, None] * axes)[:_MAX_COMPONENTS] / np.sqrt(len(projected) - 1)
        return cls(nuisance.astype(np.float32), mean.astype(np.float32), factor.astype(np.float32))

    @cached_property
    def id(self) -> str:
        """What a stored κ and λ name as the origin of their negatives."""
        parts = (self.nuisance, self.mean, self.factor)
        return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()[:16]

    @cached_property
    def negatives(self) -> Floats:
        """Made-up strangers. They are the same everywhere, and depend on nobody listed."""
        # NumPy promises never to change RandomState's stream, unlike Generator's.
        normal = np.random.RandomState(0).standard_normal((_NEGATIVES, len(self.factor)))
        return unit(self.mean + normal.astype(np.float32) @ self.factor)

    def project(self, vectors: Floats) -> Floats:
        """Embeddings as they are compared."""
        return _without(vectors, self.nuisance)

    def place(self, templates: Floats) -> Floats:
        """Templates as they are compared. They keep their length, which is less for soft photos."""
        placed: Floats = self.project(templates) * np.linalg.norm(templates, axis=-1, keepdims=True)
        return placed

    def weibulls(self, templates: Floats) -> tuple[Floats, Floats]:
        """κ and λ for templates as the encoder gave them."""
        return evm.fit(self.project(templates), self.negatives)


def _without(vectors: Floats, directions: Floats) -> Floats:
    return unit(vectors - vectors @ directions.T @ directions)


@dataclass(frozen=True)
class Profile:
    """Belongs to one encoder and one way of fusing views. Holds nobody's template."""

    encoder: str
    rule: int
    origin: str
    space: Space
    tails: dict[Kind, Tail]
    small_allowance: float = 0.0
    """How much lower strangers score on a glimpse of a small face. So does the threshold."""
    site_shift: float = 0.0
    """How much higher strangers' passages score at this site than the tail says."""
    traits: Traits = field(default_factory=Traits)

    @cached_property
    def id(self) -> str:
        """Names the profile in alarms and in the audit log."""
        return hashlib.sha256((self.space.id + self._header()).encode()).hexdigest()[:12]

    def space_for(self, encoder: str) -> Space | None:
        """Where that encoder's templates are fitted; None if the profile is another's."""
        return self.space if encoder == self.encoder else None

    def threshold(self, kind: Kind, far: float, templates: int) -> float:
        """The score at which a list of this size holds the false alarm rate."""
        return self.tails[kind].score_at(MARGIN * far / max(templates, 1)) + self._shift(kind)

    def extrapolates(self, kind: Kind, far: float, templates: int) -> bool:
        """Whether that threshold lies beyond the data, and rests on the fitted tail."""
        return MARGIN * far / max(templates, 1) < self.tails[kind].lowest_measured_rate

    def rarity(self, kind: Kind, score: float, templates: int) -> float:
        """The share of strangers who score this high against a list of this size."""
        rate = self.tails[kind].rate_at(score - self._shift(kind))
        return min(rate * max(templates, 1) / MARGIN, 1.0)

    def to_bytes(self) -> bytes:
        """A NumPy `.npz` archive: three arrays and a JSON header."""
        buffer = io.BytesIO()
        np.savez_compressed(buffer, header=self._header().encode(), **asdict(self.space))
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """The reverse of `to_bytes`."""
        try:
            with np.lib.npyio.NpzFile(io.BytesIO(data)) as archive:
                header = json.loads(archive["header"].item())
                if header["format"] > FORMAT:
                    raise DataError("the profile is from a newer watchlist; upgrade to use it")
                space = Space(archive["nuisance"], archive["mean"], archive["factor"])
            tails = {kind: Tail(**tail) for kind, tail in header["tails"].items()}
            return cls(space=space, tails=tails, **{name: header[name] for name in _PLAIN_FIELDS})
        except (ValueError, KeyError, TypeError, zipfile.BadZipFile):
            raise DataError("not a profile that `watchlist calibrate` made") from None

    @classmethod
    def shipped(cls) -> Self:
        """The default encoder's profile, made from LFW."""
        return cls.from_bytes((files("watchlist.gallery") / "default-profile.npz").read_bytes())

    def _shift(self, kind: Kind) -> float:
        return self.site_shift if kind == "passages" else 0.0

    def _header(self) -> str:
        tails = {kind: asdict(tail) for kind, tail in self.tails.items()}
        names = {name: getattr(self, name) for name in _PLAIN_FIELDS}
        return json.dumps({"format": FORMAT, **names, "tails": tails}, sort_keys=True)
