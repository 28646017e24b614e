"""Refusals that the asker can get past. Each interface adds its own way of doing so."""

from watchlist.errors import EntryError, PhotoError


class SeveralFacesError(PhotoError):
    """A face has to be chosen."""


class LookAlikeError(EntryError):
    """Someone new resembles someone listed."""


class AlreadyListedError(EntryError):
    """Someone new is listed under this name or ref."""


class DateOrderError(EntryError):
    """A date can be read with the day or the month first."""
