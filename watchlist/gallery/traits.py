"""The values that differ from one embedder to another. Calibration fits them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Traits:
    """The first two are cosines between embeddings; the next three, in the profile's space."""

    same_track: float
    """Below this, a view shows someone else than its track did."""
    same_face: float
    """Two clear faces this alike are one person, even if both resemble one entry."""
    one_person: float
    """Enrolment photos less alike than this show different people."""
    same_namesake: float
    """Namesakes whose templates are this alike are one person."""
    listed: float
    """A template this like a listed one is that person again, whatever the list's size."""
    norm_power: float
    """A view weighs its embedding's length to this power, since blur may shorten it."""
