"""Finds, downloads and prepares the catalogue's model files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from watchlist.download import download, sha256
from watchlist.errors import DataError, ModelError
from watchlist.files import replacing
from watchlist.vision.models.catalogue import EMBEDDERS, YUNET, Model

# Raise this when `simplify` or `merge_heads` changes, so that cached graphs are made again.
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
        digest = sha256(self.folder / model.file)
        # A catalogue's file that was imported as `custom` still needs its own kind of input.
        known = next((other for other in EMBEDDERS if other.sha256 == digest), model)
        return replace(model, sha256=digest, pixels=known.pixels)

    def fetch(self, models: Sequence[Model]) -> None:
        """Make every file ready, or name all those that are not and where they belong."""
        wanted = {model: state for model in models if (state := self.state(model)) != "ready"}
        for model, state in wanted.items():
            if not model.sources:
                raise ModelError(
                    f"{self.folder / model.file} is {state}; "
                    f"run `watchlist models import {model.name} FILE`"
                )
        if wanted and self.supplied:
            raise self._unavailable(wanted)
        for model in list(wanted):
            try:
                download(model.sources, self.folder / model.file, model.sha256)
            except DataError as failure:
                error = self._unavailable(wanted)
                for attempt in failure.__notes__:
                    error.add_note(f"The download failed at {attempt}")
                error.add_note("For a mirror set HF_ENDPOINT, and for a proxy HTTPS_PROXY.")
                raise error from None
            del wanted[model]

    def _unavailable(self, states: Mapping[Model, str]) -> ModelError:
        files = " and ".join(f"{model.file} ({state})" for model, state in states.items())
        error = ModelError(f"put {files} in {self.folder}, or set WATCHLIST_MODELS to their folder")
        for model in states:
            error.add_note(model.sources[0].url)
        return error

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
