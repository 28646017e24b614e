"""Export and restore, as a ZIP of JSON lines and JPEG files."""

from watchlist.store.archive.restoring import Restored, restore
from watchlist.store.archive.writing import export, export_person

__all__ = ["Restored", "export", "export_person", "restore"]
