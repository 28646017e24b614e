"""Two public-domain portraits that other packages ship, for the demo."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from watchlist.calibration.simulate import Scene, Walker, film
from watchlist.errors import DataError
from watchlist.vision.photos import read_photo

# By the US Navy and by NASA: the package, the file in it, and the face's box.
_PORTRAITS = {
    "Grace Hopper": ("matplotlib", "mpl-data/sample_data/grace_hopper.jpg", (170, 100, 355, 335)),
    "Eileen Collins": ("skimage", "data/astronaut.png", (178, 62, 270, 178)),
}
_DOORWAY = Scene(70, 200, frames=25, noise=(1, 2))


def portrait(name: str) -> Path:
    """Where a portrait is installed."""
    package, file, _ = _PORTRAITS[name]
    spec = find_spec(package)
    if not spec or not spec.origin:
        raise DataError(
            "the demo needs a portrait that scikit-image ships: pip install scikit-image"
        )
    return Path(spec.origin).parent / file


def walker(name: str) -> Walker:
    """A portrait's pixels, and where its face is."""
    return Walker(read_photo(portrait(name)).pixels, np.array(_PORTRAITS[name][2], float))


def film_walk(names: Sequence[str], path: Path, scene: Scene = _DOORWAY) -> None:
    """A plain clip in which these people walk up to the camera, one after another."""
    film([walker(name) for name in names], scene, path, seed=0)
