"""Reads a folder of people: `DIR/Name/photo.jpg`."""

import unicodedata
from pathlib import Path

from watchlist.errors import DataError

# What file managers, archivers, phones and photo editors leave beside photos.
_CLUTTER_NAMES = {"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "@eadir", "icon\r"}
_CLUTTER_SUFFIXES = {".aae", ".xmp", ".txt", ".md", ".csv", ".json", ".xlsx"}


def files_under(*paths: Path) -> list[Path]:
    """These files, and all that is meant as a photo in and below these folders, in name order."""
    return [
        file
        for path in paths
        for file in (files_under(*contents(path)) if path.is_dir() else [path])
    ]


def people_in(root: Path) -> tuple[dict[str, list[Path]], list[Path]]:
    """Each person's photos by name, and the files that lie in nobody's folder."""
    if not root.is_dir():
        raise DataError(f"{root}: no such folder")
    people: dict[str, list[Path]] = {}
    loose = []
    for path in contents(root):
        if path.is_dir():
            people.setdefault(unicodedata.normalize("NFC", path.name), []).extend(files_under(path))
        else:
            loose.append(path)
    if not people:
        raise DataError(f"{root} has no folders: it needs one for each person, as in Name/1.jpg")
    return people, loose


def contents(folder: Path) -> list[Path]:
    """What lies in a folder, in name order, without clutter."""
    return sorted(
        path
        for path in folder.iterdir()
        if not path.name.startswith(".")
        and path.name.lower() not in _CLUTTER_NAMES
        and (path.suffix.lower() not in _CLUTTER_SUFFIXES or path.is_dir())
    )
