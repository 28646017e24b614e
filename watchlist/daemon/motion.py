"""Moved to `watchlist.recognition.motion`."""

from watchlist.compute.backend import Thumbnail
from watchlist.recognition.motion import Motion

__all__ = ["Motion", "Thumbnail"]
