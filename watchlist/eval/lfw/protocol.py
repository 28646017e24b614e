"""Splits of LFW, and of any folder of people, into a gallery, probes and training photos.

They follow Günther, Cruz, Rudd and Boult, "Toward Open-Set Face Recognition" (2017).
"""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from watchlist.arrays import Bools
from watchlist.calibration.dataset import ENROLLED_PHOTOS, Dataset
from watchlist.download import WebFile, download
from watchlist.errors import DataError
from watchlist.files import replacing

LFW_URL = "https://ndownloader.figshare.com/files/5976018"
LFW_SHA256 = "055f7d9c632d7370e6fb4afc7468d40f970c34a80d4c6f50ffec63f5a8d536c0"
FULL_COUNTS = {"gallery": 1830, "known": 4903, "known_unknown": 1361, "unknown": 4069}

# With fewer people, half of them are too few strangers to measure even a rate of 10%.
MIN_PEOPLE = 20
# With fewer listed, LDA has too few directions to mean anything, and guessing names many.
_MIN_LISTED = 5

# Strangers who look like a listed person under another name; model-labelled, from names and scores.
DOUBTFUL = {
    "Carlos_Ruckauf_0001",
    "John_Gruden_0001",
    "Joseph_Blatter_0002",
    "Mireya_Elisa_Moscoso_Rodriguez_0001",
    "Sung_Hong_Choi_0001",
    "Wang_Nan_0001",
}


def fetch_lfw(folder: Path) -> Path:
    """Download and unpack LFW, once."""
    target = folder / "lfw"
    if not target.exists():
        archive = folder / "lfw.tgz"
        try:
            download([WebFile(LFW_URL)], archive, LFW_SHA256)
        except DataError as error:
            error.add_note(f"Unpack {LFW_URL} yourself, and name its folder.")
            raise
        with replacing(target) as draft:
            shutil.unpack_archive(archive, draft)
        archive.unlink()
    return target


@dataclass(frozen=True)
class Split:
    """Marks over the data set's photos. The paper's letters are G, S, K, U and T."""

    gallery: Bools
    known: Bools
    known_unknown: Bools
    unknown: Bools
    training: Bools
    doubtful: Bools

    @classmethod
    def of_lfw(cls, data: Dataset) -> Self:
        """The paper's split. Each person's photos must be numbered from 0001 without a gap."""
        for path, number in zip(data.paths, data.number, strict=True):
            if path.stem != (expected := f"{path.parent.name}_{number + 1:04}"):
                raise DataError(
                    f"{path} stands where LFW has {expected}.jpg: a photo is missing or extra, "
                    "or this is not LFW, and needs `watchlist eval people`"
                )
        listed = data.counts > ENROLLED_PHOTOS
        split = cls._by_role(data, listed, seen_in_training=~listed & (data.counts > 1))
        if listed.sum() < 2 or not all(split.counts.values()):
            raise DataError(
                "the protocol needs several people with four or more photos, some with two or "
                "three, and some with one; `watchlist eval people` takes any folder"
            )
        return split

    @classmethod
    def of_people(cls, data: Dataset) -> Self:
        """Up to half of the people are listed, and up to half of the rest are seen in training.

        Both roles need two photos. A hash of the name picks, so the split is always the same.
        """
        people = len(data.names)
        digests = [hashlib.sha256(name.encode(errors="replace")).digest() for name in data.names]
        eligible = sorted(np.flatnonzero(data.counts > 1), key=digests.__getitem__)
        if people < MIN_PEOPLE or len(eligible) < _MIN_LISTED:
            raise DataError(
                f"the protocol needs {MIN_PEOPLE} people, {_MIN_LISTED} of them with two or more "
                f"photos; this folder has {people}, and {len(eligible)} with two or more"
            )
        listed, others = eligible[: people // 2], eligible[people // 2 :]
        seen = others[: (people - len(listed)) // 2]
        return cls._by_role(data, np.isin(range(people), listed), np.isin(range(people), seen))

    @classmethod
    def _by_role(cls, data: Dataset, listed: Bools, seen_in_training: Bools) -> Self:
        """From marks over the people. A listed person's last photo is always a probe."""
        listed, seen, first = listed[data.person], seen_in_training[data.person], data.number == 0
        enrolled = np.minimum(data.counts - 1, ENROLLED_PHOTOS)
        gallery = listed & (data.number < enrolled[data.person])
        unknown, known_unknown = ~listed & ~seen, seen & ~first
        suspect = np.array([path.stem in DOUBTFUL for path in data.paths])
        return cls(
            gallery=gallery,
            known=listed & ~gallery,
            known_unknown=known_unknown,
            unknown=unknown,
            training=gallery | (seen & first),
            doubtful=suspect & (unknown | known_unknown),
        )

    @property
    def counts(self) -> dict[str, int]:
        """The sizes of G, S, K and U."""
        return {name: int(getattr(self, name).sum()) for name in FULL_COUNTS}

    @property
    def strangers(self) -> dict[str, Bools]:
        """The unknown probes of each open probe set that has any."""
        sets = {
            "O1": self.known_unknown,
            "O2": self.unknown,
            "O3": self.known_unknown | self.unknown,
        }
        return {name: marks for name, marks in sets.items() if marks.any()}
