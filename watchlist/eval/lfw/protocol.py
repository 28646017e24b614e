"""LFW, split as in Günther, Cruz, Rudd and Boult, "Toward Open-Set Face Recognition" (2017)."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from watchlist.arrays import Bools
from watchlist.calibration.dataset import ENROLLED_PHOTOS, Dataset
from watchlist.download import download
from watchlist.errors import DataError
from watchlist.files import replacing

LFW_URL = "https://ndownloader.figshare.com/files/5976018"
LFW_SHA256 = "055f7d9c632d7370e6fb4afc7468d40f970c34a80d4c6f50ffec63f5a8d536c0"
FULL_COUNTS = {"gallery": 1830, "known": 4903, "known_unknown": 1361, "unknown": 4069}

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
            download([LFW_URL], archive, LFW_SHA256)
        except DataError as error:
            raise DataError(
                f"LFW could not be downloaded; name its folder instead. {error}"
            ) from None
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
    def of(cls, data: Dataset) -> Self:
        """Raises `DataError` unless each person's photos are numbered from 0001 without a gap."""
        for path, number in zip(data.paths, data.number, strict=True):
            if path.stem != (expected := f"{path.parent.name}_{number + 1:04}"):
                raise DataError(
                    f"{path} stands where LFW has {expected}.jpg: a photo is missing or extra, "
                    "or this is not LFW's layout"
                )
        count = data.counts[data.person]
        listed, first = count > ENROLLED_PHOTOS, data.number == 0
        gallery, few = listed & (data.number < ENROLLED_PHOTOS), ~listed & (count > 1)
        doubtful = np.array([path.stem in DOUBTFUL for path in data.paths])
        split = cls(
            gallery, listed & ~gallery, few & ~first, count == 1, gallery | few & first, doubtful
        )
        if split.gallery.sum() < 2 * ENROLLED_PHOTOS or not all(split.counts.values()):
            raise DataError(
                "the protocol needs several people with four or more photos, some with two or "
                f"three, and some with one; this folder gives {split.counts}"
            )
        return split

    @property
    def counts(self) -> dict[str, int]:
        """The sizes of G, S, K and U."""
        return {name: int(getattr(self, name).sum()) for name in FULL_COUNTS}

    @property
    def strangers(self) -> dict[str, Bools]:
        """The unknown probes of each open probe set."""
        return {
            "O1": self.known_unknown,
            "O2": self.unknown,
            "O3": self.known_unknown | self.unknown,
        }
