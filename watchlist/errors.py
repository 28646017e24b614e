"""Failures that an operator can mend. The CLI prints each as one line and exits 1."""


class WatchlistError(Exception):
    """Base class. The message says what is wrong and, where it can, what to do."""


class ConfigError(WatchlistError):
    """The configuration cannot be used."""


class ModelError(WatchlistError):
    """A model is missing, damaged, or not the one that stored data was made with."""


class BackendError(WatchlistError):
    """A back end cannot run here, or cannot run a model."""


class PhotoError(WatchlistError):
    """A photo cannot be read, or does not show the one face that is needed."""


class VideoError(WatchlistError):
    """A video source cannot be opened, read or written."""


class StoreError(WatchlistError):
    """Redis cannot be reached or used."""


class EntryError(WatchlistError):
    """A change to the list was refused."""


class DataError(WatchlistError):
    """A data set or a profile is not what was expected."""


class DeliveryError(WatchlistError):
    """A receiver did not take an alarm. If it `refused`, trying again will not help."""

    def __init__(self, message: str, refused: bool = False) -> None:
        super().__init__(message)
        self.refused = refused
