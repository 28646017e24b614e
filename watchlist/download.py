"""Fetches a file whose hash is known, with a progress bar on stderr."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit
from urllib.request import urlopen

from watchlist.errors import DataError
from watchlist.files import replacing
from watchlist.progress import progress_bar

# How long a server may be silent before the next source is tried.
_SILENCE_S = 20
_CHUNK_BYTES = 1 << 18


@dataclass(frozen=True)
class WebFile:
    """A file at an address."""

    url: str

    @property
    def host(self) -> str:
        """Who is asked for it."""
        return urlsplit(self.url).hostname or self.url

    def save(self, target: Path) -> None:
        """Raises `OSError` or `HTTPException`."""
        with (
            urlopen(self.url, timeout=_SILENCE_S) as response,
            target.open("wb") as file,
            progress_bar() as bar,
        ):
            length = response.headers["Content-Length"]
            task = bar.add_task(target.name, total=int(length) if length else None)
            while chunk := response.read(_CHUNK_BYTES):
                bar.advance(task, file.write(chunk))


@dataclass(frozen=True)
class HubFile:
    """A file on the Hugging Face hub, or on the mirror that `HF_ENDPOINT` names."""

    repository: str
    file: str

    @property
    def url(self) -> str:
        """Where a browser gets it."""
        return f"https://huggingface.co/{self.repository}/resolve/main/{self.file}"

    @property
    def host(self) -> str:
        """Who is asked for it."""
        return WebFile(os.environ.get("HF_ENDPOINT", self.url)).host

    def save(self, target: Path) -> None:
        """The client leaves its own files beside `target`. Raises `OSError`."""
        # The client reads these on import. Xet would keep a cache and logs in the home folder.
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
        os.environ.setdefault("HF_HUB_VERBOSITY", "error")
        from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

        try:
            # This fails at once on a hub that is out of reach, which the download retries for 23 s.
            get_hf_file_metadata(hf_hub_url(self.repository, self.file))
            saved = hf_hub_download(self.repository, self.file, local_dir=target.parent)
        except Exception as error:  # Among them are those of whichever HTTP library it uses.
            raise OSError(_brief(error.__cause__ or error)) from error
        Path(saved).replace(target)


RemoteFile = WebFile | HubFile


def sha256(path: Path) -> str:
    """The file's hash in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def download(sources: Sequence[RemoteFile], target: Path, digest: str) -> None:
    """Try each source in turn. `target` appears only when it is whole and has that SHA-256.

    Raises a `DataError` that has a note for each source, with what went wrong there.
    """
    failure = DataError(f"{target.name} could not be downloaded")
    for source in sources:
        try:
            with replacing(target) as draft:
                source.save(draft)
                if sha256(draft) != digest:
                    raise DataError("the file has the wrong hash")
        except (OSError, HTTPException, DataError) as error:
            failure.add_note(f"{source.host}: {_brief(error)}")
        else:
            return
    raise failure


def _brief(error: BaseException) -> str:
    """The cause in a few words, without the advice and request ids that clients add."""
    if (response := getattr(error, "response", None)) is not None:
        return f"HTTP {response.status_code} {response.reason_phrase}"
    if isinstance(error, HTTPError):
        return f"HTTP {error.code} {error.reason}"
    cause = error.reason if isinstance(error, URLError) else error
    return str(cause).partition("\n")[0] or type(cause).__name__
