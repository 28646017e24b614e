"""What `calibrate` and the `eval` commands share: data sets, and the profile to measure."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watchlist.cli.context import load_encoder
from watchlist.config import Config

if TYPE_CHECKING:
    from watchlist.calibration.dataset import Dataset
    from watchlist.calibration.sample import Sample
    from watchlist.gallery.profile import Profile
    from watchlist.vision.encoder import Encoder

Folder = Annotated[
    Path | None,
    typer.Argument(metavar="DIR", help="A folder of people.", show_default="download LFW"),
]
ProfileFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE.npz", help="A profile to measure.", show_default="the shipped one"),
]
ShippedFor = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="Measure this embedder's shipped profile.", show_default="sface"
    ),
]
GroupsFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE.csv", help="Each person's group, in the columns file and group."),
]
Cache = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="Keep the embeddings there for the next run. No command erases them.",
        show_default="keep only LFW's",
    ),
]


def embedding_cache(config: Config, data: "Dataset") -> Path | None:
    """LFW's embeddings are kept. Those of any other folder may be a site's own people's."""
    return config.cache / "lfw-embeddings" if data.is_lfw else None


def take_sample(
    config: Config,
    data: Sequence["Dataset"],
    encoder: "Encoder",
    groups: Path | None,
    cache: Path | None,
) -> "Sample":
    """Embed and film the data sets. A bad file of groups is refused before that long work."""
    from watchlist.calibration.groups import Groups, read_groups
    from watchlist.calibration.sample import Sample

    labels = read_groups(groups, [n for part in data for n in part.names]) if groups else Groups()
    parts = [Sample.take(part, encoder, cache or embedding_cache(config, part)) for part in data]
    return Sample.join(parts, labels)


def open_dataset(config: Config, folder: Path | None) -> "Dataset":
    """The folder's people, or with none, LFW's."""
    from watchlist.calibration.dataset import Dataset
    from watchlist.eval.lfw.protocol import fetch_lfw

    return Dataset.read(folder or fetch_lfw(config.cache / "datasets"))


def open_profile(
    config: Config, file: Path | None, embedder: str | None = None
) -> tuple["Profile", "Encoder"]:
    """The profile to measure, and the encoder that it was made for."""
    from watchlist.gallery.profile import Profile
    from watchlist.recognition.views import RULE
    from watchlist.store.profiles import check_profile
    from watchlist.vision.encoder import embedder_of
    from watchlist.vision.models.catalogue import embedder_named

    saved = Profile.from_bytes(file.read_bytes()) if file else None
    chosen = embedder_named(embedder) if embedder else embedder_of(saved.encoder if saved else "")
    encoder = load_encoder(config, chosen)
    profile = saved or Profile.shipped(encoder.fingerprint)
    return check_profile(profile, encoder.fingerprint, RULE), encoder
