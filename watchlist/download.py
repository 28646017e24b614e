"""Fetches a file whose hash is known, with a progress bar on stderr."""

import hashlib
from collections.abc import Sequence
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from watchlist.errors import DataError
from watchlist.files import replacing
from watchlist.progress import progress_bar


def sha256(path: Path) -> str:
    """The file's hash in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def download(urls: Sequence[str], target: Path, digest: str) -> None:
    """Try each URL in turn. `target` appears only when it is whole and has that SHA-256."""
    failures = []
    for url in urls:
        try:
            with replacing(target) as draft:
                _fetch(url, draft)
                if sha256(draft) != digest:
                    raise DataError("the file has the wrong hash")
        except (OSError, HTTPException, DataError) as error:
            failures.append(f"{url}: {error}")
        else:
            return
    raise DataError("; ".join(failures))


def _fetch(url: str, target: Path) -> None:
    with urlopen(url, timeout=20) as response, target.open("wb") as file, progress_bar() as bar:
        task = bar.add_task(target.name, total=int(response.headers["Content-Length"] or 0) or None)
        while chunk := response.read(1 << 18):
            bar.advance(task, file.write(chunk))
