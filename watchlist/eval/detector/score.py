"""The matching rule, and the paper's measures."""

from dataclasses import astuple, dataclass
from typing import Any, Self

import numpy as np

from watchlist.arrays import Bools
from watchlist.eval.detector.hits import Hits, iou
from watchlist.eval.detector.labels import LabelledPicture
from watchlist.vision.faces import overlap

# Below the usual 0.5, since detectors and labellers draw a face's box in different ways.
MIN_IOU = 0.3
RULE = (
    "Best first, each detection takes the free labelled face that it overlaps most, at an "
    f"intersection over union of {MIN_IOU} or more. Any other detection is false, a second one on "
    "the same face too, unless the system merges nothing."
)
# A detection with this share of its box in an unlabelled region is not false, as in COCO.
_IN_A_CROWD = 0.5


def match(hits: Hits, picture: LabelledPicture, merged: bool = True) -> tuple[Bools, Bools]:
    """Which labelled faces were found, and which hits are false. See `RULE`."""
    shares = iou(hits.xyxy, picture.faces_xyxy)
    close = shares >= MIN_IOU
    false = np.asarray(~close.any(axis=1))
    found = np.zeros(len(picture.faces_xyxy), bool)
    order = np.argsort(-hits.score, kind="stable")
    for index in order[~false[order]]:
        if (free := close[index] & ~found).any():
            found[(shares[index] * free).argmax()] = True
        else:
            false[index] = merged
    return found, false & (overlap(hits.xyxy, picture.crowds_xyxy) < _IN_A_CROWD).all(axis=1)


@dataclass(frozen=True)
class Tally:
    """Counts over some pictures. `windows` is the size of the paper's pyramid, for any system."""

    faces: int = 0
    detected: int = 0
    false_detections: int = 0
    windows: int = 0

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def detection_rate(self) -> float | None:
        """The share of the labelled faces that were found."""
        return self.detected / self.faces if self.faces else None

    def json(self) -> dict[str, Any]:
        """The counts and both rates."""
        per_window = self.false_detections / self.windows if self.windows else None
        return {"detection_rate": self.detection_rate, **vars(self), "false_per_window": per_window}
