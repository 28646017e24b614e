"""Writes scores as `bob.measure.load.split` and the `bob measure` commands read them."""

from pathlib import Path

import numpy as np

from watchlist.arrays import Floats
from watchlist.calibration.dataset import Dataset
from watchlist.eval.lfw.protocol import Split
from watchlist.files import replacing
from watchlist.text import printable


def write_scores(data: Dataset, split: Split, scores: Floats, path: Path) -> None:
    """A line for each probe and listed person: 1 or -1, the score, and the two's numbers.

    bob.measure takes the first two columns, and needs every column to be a number, so comments
    say which photo and person a number is. `scores` is photos x listed people.
    """
    listed = np.unique(data.person[split.gallery]).tolist()
    probes = np.flatnonzero(split.known | split.strangers["O3"]).tolist()
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.write("# Columns: 1 if the same person and -1 if not, score, probe, listed person\n")
        for person in listed:
            file.write(f"# person {person} {printable(data.names[person])}\n")
        for probe in probes:
            file.write(f"# probe {probe} {printable(str(data.paths[probe]))}\n")
        for probe in probes:
            own = int(data.person[probe])
            # Nine digits give a 32-bit float back exactly.
            file.writelines(
                f"{1 if person == own else -1} {score:.9g} {probe} {person}\n"
                for person, score in zip(listed, scores[probe].tolist(), strict=True)
            )
