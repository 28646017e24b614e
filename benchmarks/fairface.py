"""Lays FairFace out for `calibrate` and `eval rates`: python -m benchmarks.fairface SOURCE OUT

SOURCE holds FairFace's `train/` folder and `fairface_label_train.csv` (Kärkkäinen and Joo; CC BY
4.0). OUT gets `fit/`, with files 1 to 20,000; `check/`, with the next 20,000; and `groups.csv`.
"""

import csv
import sys
from pathlib import Path

import numpy as np

from tests.support import models
from watchlist.calibration.dataset import Dataset, embed_photos
from watchlist.compute.cpu.backend import CpuBackend
from watchlist.vision.encoder import Encoder
from watchlist.vision.models.catalogue import MOBILEFACENET, SFACE

PARTS = {"fit": range(1, 20_001), "check": range(20_001, 40_001)}
# Some copies went through a spreadsheet, which took two of the ages for dates.
CHILDREN = {"0-2", "3-9", "10-19", "03-Sep", "Oct-19"}
# FairFace shows some people more than once, and does not say who. A pair counts as one person when
# two embedders' cosines add up to this. One embedder alone would hide its own look-alikes.
ONE_PERSON = 0.98


def repeats(stills):
    """From each embedder's unit vectors, the pairs of rows that are one person (model-labelled)."""
    both = np.hstack(stills)
    for start in range(0, len(both), 1000):
        rows, columns = np.nonzero(both[start : start + 1000] @ both[start:].T > ONE_PERSON)
        yield from ((start + r, start + c) for r, c in zip(rows, columns, strict=True) if r < c)


def main(source, out):
    with (source / "fairface_label_train.csv").open() as file:
        labels = {Path(row["file"]).name: row for row in csv.DictReader(file)}
    encoders = [Encoder(CpuBackend(), models.FILES, each) for each in (SFACE, MOBILEFACENET)]
    rows = [("file", "group", "same_as")]
    for part, numbers in PARTS.items():
        (out / part).mkdir(parents=True, exist_ok=True)
        for photo in (out / part / f"{number}.jpg" for number in numbers):
            if not photo.exists():
                photo.symlink_to(source / "train" / photo.name)
        data = Dataset.read(out / part)
        stills = [embed_photos(data, e, data.number == 0, out / "cache").vectors for e in encoders]
        same = {name: [] for name in data.names}
        for first, second in repeats(stills):
            same[data.names[first]].append(data.names[second])
        for name, others in same.items():
            label = labels[name]
            adults = f"{label['race'].replace('_', ' ')} {label['gender']}"
            rows.append(
                (name, "Under 20" if label["age"] in CHILDREN else adults, "|".join(others))
            )
    with (out / "groups.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)


if __name__ == "__main__":
    main(*(Path(word).absolute() for word in sys.argv[1:]))
