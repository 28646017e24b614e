"""What commands share: options, the store, the encoder and who is asking."""

import os
import pwd
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from watchlist.cli.output import note
from watchlist.config import Config, load_config
from watchlist.errors import StoreError, WatchlistError
from watchlist.settings import BackendName
from watchlist.store import entries, erasure
from watchlist.store.store import Store, Unavailable

if TYPE_CHECKING:
    from watchlist.vision.encoder import Encoder
    from watchlist.vision.models.catalogue import Embedder
    from watchlist.vision.models.weights import ModelFiles


def fraction(text: str) -> float:
    """An option's value, written as 0.5 or as 50%."""
    return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)


def _rate(text: str) -> float:
    rate = fraction(text)
    if not 0 < rate <= 0.5:
        raise typer.BadParameter("give a fraction above 0 and up to 0.5, such as 0.001 or 0.1%")
    return rate


def _complete_name(incomplete: str) -> list[str]:
    with suppress(WatchlistError, Unavailable):
        return [
            e.name for e in islice(entries.starting_with(Store(load_config()), incomplete), 200)
        ]
    return []


_BACKENDS = ", ".join(get_args(BackendName))

Far = Annotated[
    float | None,
    typer.Option(
        parser=_rate,
        metavar="RATE",
        help="The share of strangers who may raise an alarm.",
        show_default="0.001",
    ),
]
BackendChoice = Annotated[
    BackendName | None,
    typer.Option(metavar="NAME", help=f"What computes: {_BACKENDS}.", show_default="auto"),
]
Person = Annotated[
    str,
    typer.Argument(
        metavar="PERSON", help="A listed name, id or ref.", autocompletion=_complete_name
    ),
]


def open_store(config: Config | None = None, *, write: bool = False) -> Store:
    """Open the store. To `write`, first do what a stopped daemon has left undone."""
    store = Store(config or load_config())
    if loss := store.loss():
        note(f"warning: {loss}")
    if write:
        try:
            erasure.catch_up(store)
        except StoreError as error:  # Erasure that is still owed is no reason to refuse a change.
            note(f"warning: {error}")
    return store


def model_files(config: Config) -> "ModelFiles":
    """Where this configuration keeps its models."""
    from watchlist.vision.models.weights import ModelFiles

    return ModelFiles(config.cache / "models", config.settings.models)


def list_embedder(store: Store) -> "Embedder":
    """The embedder that the list was made with."""
    from watchlist.vision.encoder import embedder_of

    return embedder_of(entries.encoder(store))


def load_encoder(config: Config, embedder: "Embedder | None" = None) -> "Encoder":
    """The list's encoder, or one with this embedder. Missing models are downloaded."""
    from watchlist.compute.choose import open_backend
    from watchlist.vision.encoder import Encoder

    settings = config.settings
    backend, embedder = open_backend(settings.backend), embedder or list_embedder(Store(config))
    return Encoder(backend, model_files(config), embedder, settings.detection.min_score)


def author() -> str:
    """The person at the keyboard, not the account that they became."""
    if os.getuid() == 0 and (name := os.environ.get("SUDO_USER")):
        return name
    with suppress(OSError, KeyError):
        return pwd.getpwuid(int(Path("/proc/self/loginuid").read_text())).pw_name
    with suppress(KeyError):
        return os.environ.get("SUDO_USER") or pwd.getpwuid(os.getuid()).pw_name
    return f"uid {os.getuid()}"
