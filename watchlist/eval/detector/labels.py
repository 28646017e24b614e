"""Labelled pictures, and the CMU+MIT test sets."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from watchlist.arrays import Floats, Pixels
from watchlist.errors import DataError
from watchlist.eval.detector.window import window_on
from watchlist.vision.folders import files_under
from watchlist.vision.photos import read_photo

_CMU_LIST = "list.html"
_CMU_SETS = {"A": ("test", 42, 169), "B": ("test-low", 23, 157), "C": ("newtest", 65, 185)}
"""Each set's folder, and how many pictures and faces it has."""

# Eyes, nose, and the mouth's corners, which lie on either side of its centre.
_CMU_FIVE_POINTS = [0, 1, 2, 3, 5]


@dataclass(frozen=True)
class LabelledPicture:
    """A picture with every face in it labelled."""

    path: Path
    part: str
    """The test set that it belongs to."""
    faces_xyxy: Floats
    crowds_xyxy: Floats = field(default_factory=lambda: np.zeros((0, 4)))
    """Regions whose faces are not labelled singly. Nothing in them is a miss or false."""
    size: tuple[int, int] | None = None
    """The width and height that the labels were made for."""

    def pixels(self) -> Pixels:
        """The picture, in the labels' coordinates."""
        photo = read_photo(self.path)
        height, width = photo.pixels.shape[:2]
        if photo.scale != 1:
            raise DataError(f"{self.path}: more than 4096 pixels across; label a smaller copy")
        if self.size not in (None, (width, height)):
            assert self.size
            raise DataError(
                f"{self.path} is {width} x {height} when upright, but was labelled at "
                f"{self.size[0]} x {self.size[1]}"
            )
        return photo.pixels


def is_cmu(root: Path) -> bool:
    """Whether the folder has the CMU+MIT sets' list of faces."""
    return (root / _CMU_LIST).exists()


def read_cmu(root: Path) -> list[LabelledPicture]:
    """Sets A, B and C, whole. A face's box is the 20x20 window that fits its landmarks."""
    listing = root / _CMU_LIST
    sections = dict(
        re.findall(r"(?s)Test Set ([ABC])<.*?<pre>(.*?)</pre>", listing.read_text("latin-1"))
    )
    pictures = []
    for part, (folder, images, faces) in _CMU_SETS.items():
        paths = files_under(root / folder) if (root / folder).is_dir() else []
        if len(paths) != images:
            raise DataError(f"{root / folder} has {len(paths)} pictures; set {part} has {images}")
        rows = re.findall(r"(?m)^(\S+)((?: +-?\d+(?:\.\d+)?){12})\s*$", sections.get(part, ""))
        if len(rows) != faces:
            raise DataError(f"{listing} has {len(rows)} faces for set {part}, which has {faces}")
        names = np.array([name for name, _ in rows])
        if missing := set(names) - {path.name for path in paths}:
            raise DataError(f"{root / folder / min(missing)} is labelled, but is not there")
        points = np.array([numbers.split() for _, numbers in rows], float).reshape(-1, 6, 2)
        windows = window_on(points[:, _CMU_FIVE_POINTS])
        pictures += [LabelledPicture(path, part, windows[names == path.name]) for path in paths]
    return pictures
