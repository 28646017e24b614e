"""What the `eval` commands share: the data set and the profile to measure."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watchlist.cli.context import load_encoder
from watchlist.config import Config

if TYPE_CHECKING:
    from watchlist.calibration.dataset import Dataset
    from watchlist.gallery.profile import Profile
    from watchlist.vision.encoder import Encoder

Folder = Annotated[Path | None, typer.Argument(metavar="DIR", show_default="download LFW")]
ProfileFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE.npz", help="A profile to measure.", show_default="the shipped one"),
]


def open_dataset(config: Config, folder: Path | None) -> "Dataset":
    """The folder's people, or with none, LFW's."""
    from watchlist.calibration.dataset import Dataset
    from watchlist.eval.lfw.protocol import fetch_lfw

    return Dataset.read(folder or fetch_lfw(config.cache / "datasets"))


def open_profile(config: Config, file: Path | None) -> tuple["Profile", "Encoder"]:
    """The profile to measure, and the encoder that it was made for."""
    from watchlist.gallery.profile import Profile
    from watchlist.recognition.views import RULE
    from watchlist.store.profiles import check_profile
    from watchlist.vision.encoder import embedder_of

    profile = Profile.from_bytes(file.read_bytes()) if file else Profile.shipped()
    encoder = load_encoder(config, embedder_of(profile.encoder))
    return check_profile(profile, encoder.fingerprint, RULE), encoder
