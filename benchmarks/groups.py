"""Lays a public set of faces out for `calibrate` and `eval rates`.

    python -m benchmarks.groups fairface SOURCE OUT
    python -m benchmarks.groups utkface SOURCE OUT

For FairFace (Kärkkäinen and Joo), SOURCE holds `train/` and `fairface_label_train.csv`. OUT gets
`fit/`, with files 1 to 20,000, and `check/`, with the next 20,000. For UTKFace (Zhang, Song and
Qi), SOURCE holds the aligned photos, and OUT gets `check/`. Both get `groups.csv`.
"""

import csv
import sys
from pathlib import Path

import numpy as np

from tests.support import models
from watchlist.arrays import unit
from watchlist.calibration.dataset import Dataset, embed_photos
from watchlist.compute.cpu.backend import CpuBackend
from watchlist.vision.encoder import Encoder
from watchlist.vision.models.catalogue import MOBILEFACENET, SFACE

# By the age at which each ends. Adults are grouped by the set's own labels of race and sex.
CHILDREN = {3: "Aged 0 to 2", 10: "Aged 3 to 9", 20: "Aged 10 to 19"}
# Subgroups of the adults, by the age at which each starts.
ADULTS = (50, 30, 20)
# The sets show some people more than once, and do not say who. A pair counts as one person when two
# embedders' cosines add up to this. One embedder alone would hide its own look-alikes.
ONE_PERSON = 0.98


def fairface(source):
    """Each part's photos, with their groups and subgroups."""
    # Some copies went through a spreadsheet, which took two of the ages for dates.
    dates = {"03-Sep": "3-9", "Oct-19": "10-19", "more than 70": "70-"}
    with (source / "fairface_label_train.csv").open() as file:
        groups = {
            source / row["file"]: _group(
                int(dates.get(row["age"], row["age"]).split("-")[0]), row["race"], row["gender"]
            )
            for row in csv.DictReader(file)
        }
    photos = [source / "train" / f"{number}.jpg" for number in range(1, 40_001)]
    parts = {"fit": photos[:20_000], "check": photos[20_000:]}
    return {part: {photo: groups[photo] for photo in own} for part, own in parts.items()}


def utkface(source):
    """Every second photo: the others were used for tuning. A few lack a label, and are left out."""
    races, sexes = ("White", "Black", "Asian", "Indian", "Other"), ("Male", "Female")
    groups = {}
    for photo in sorted(source.glob("*_?_?_*.jpg"))[1::2]:
        age, sex, race = map(int, photo.name.split("_")[:3])
        groups[photo] = _group(age, races[race], sexes[sex])
    return {"check": groups}


def _group(age, race, sex):
    """Adults are divided further by age, and children by race and sex. Babies are too few."""
    kind = f"{race.replace('_', ' ')} {sex}"
    for end, name in CHILDREN.items():
        if age < end:
            return name, kind if age > 2 else ""
    return kind, next(f"From {start}" for start in ADULTS if age >= start)


def repeats(stills, groups):
    """From each embedder's unit vectors, the pairs of rows that are one person (model-labelled).

    Most babies would count as one person, so what a child shares with its age is taken off first.
    """
    stills = [vectors.copy() for vectors in stills]
    for vectors in stills:
        for group in CHILDREN.values():
            if (rows := (groups == group) & vectors.any(axis=1)).any():
                vectors[rows] = unit(vectors[rows] - vectors[rows].mean(axis=0))
    both = np.hstack(stills)
    for start in range(0, len(both), 1000):
        rows, columns = np.nonzero(both[start : start + 1000] @ both[start:].T > ONE_PERSON)
        yield from ((start + r, start + c) for r, c in zip(rows, columns, strict=True) if r < c)


def main(parts, out):
    encoders = [Encoder(CpuBackend(), models.FILES, each) for each in (SFACE, MOBILEFACENET)]
    rows = [("file", "group", "subgroup", "same_as")]
    for part, photos in parts.items():
        (out / part).mkdir(parents=True, exist_ok=True)
        for photo in photos:
            if not (out / part / photo.name).exists():
                (out / part / photo.name).symlink_to(photo)
        data, groups = Dataset.read(out / part), {p.name: group for p, group in photos.items()}
        stills = [embed_photos(data, e, data.number == 0, out / "cache").vectors for e in encoders]
        same = {name: [] for name in data.names}
        for first, second in repeats(stills, np.array([groups[name][0] for name in data.names])):
            same[data.names[first]].append(data.names[second])
        rows += [(name, *groups[name], "|".join(others)) for name, others in same.items()]
    with (out / "groups.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)


if __name__ == "__main__":
    name, source, out = sys.argv[1:]
    main({"fairface": fairface, "utkface": utkface}[name](Path(source).absolute()), Path(out))
