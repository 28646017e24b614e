"""Finds, downloads and prepares the catalogue's model files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from watchlist.download import download, sha256
from watchlist.errors import DataError, ModelError
from watchlist.files import replacing
from watchlist.vision.models.catalogue import YUNET, Model

_GRAPH_FORMAT = 2

Kind = TypeVar("Kind", bound=Model)


@dataclass(frozen=True)
class ModelFiles:
    """With a `supplied` folder, models come from there alone and nothing is downloaded."""

    cache: Path
    supplied: Path | None = None

    @property
    def folder(self) -> Path:
        """Where the files are looked for, under their official names."""
        return self.supplied or self.cache

    def state(self, model: Model) -> str:
        """One of "ready", "missing" and "damaged"."""
        path = self.folder / model.file
        if not path.is_file():
            return "missing"
        return "ready" if not model.sha256 or sha256(path) == model.sha256 else "damaged"

    def pinned(self, model: Kind) -> Kind:
        """The model with its hash, which for imported weights is that of their file."""
        if model.sha256:
            return model
        self.fetch([model])
        return replace(model, sha256=sha256(self.folder / model.file))

    def fetch(self, models: Sequence[Model]) -> None:
        """Make every file ready, or name all those that are not and where they belong."""
        wanted = {model: state for model in models if (state := self.state(model)) != "ready"}
        if own := next((model for model in wanted if not model.urls), None):
            raise ModelError(
                f"{self.folder / own.file} is {wanted[own]}; "
                f"run `watchlist models import {own.name} FILE`"
            )
        cause = ""
        if not self.supplied:
            try:
                for model in list(wanted):
                    download(model.urls, self.folder / model.file, model.sha256)
                    del wanted[model]
            except DataError as error:
                cause = f" The download failed: {error}"
        if wanted:
            files = " and ".join(f"{m.file} ({s}; from {m.urls[0]})" for m, s in wanted.items())
            raise ModelError(
                f"put {files} in {self.folder}, or set WATCHLIST_MODELS to their folder.{cause}"
            )

    def graphs(self, models: Sequence[Model]) -> list[Path]:
        """Each model as a plain float graph, converted on first use."""
        self.fetch(models)
        return [self._graph(self.pinned(model)) for model in models]

    def _graph(self, model: Model) -> Path:
        path = self.cache / "graphs" / f"{model.name}-{model.sha256[:12]}-{_GRAPH_FORMAT}.onnx"
        if not path.exists():
            from watchlist.compute.graph import simplify
            from watchlist.vision.models.heads import merge_heads

            with replacing(path) as draft:
                simplify(self.folder / model.file, draft, merge_heads if model == YUNET else None)
        return path
