"""The values that differ from one embedder to another."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Traits:
    """Each cosine is between embeddings as the encoder gives them, unless it says otherwise."""

    same_track: float = 0.36
    """Below this, a view shows someone else than its track did. Higher splits poor tracks."""
    same_face: float = 0.5
    """Two clear faces this alike are one person, even if both resemble one entry."""
    one_person: float = 0.24
    """Enrolment photos less alike than this, in the profile's space, show different people."""
    same_namesake: float = 0.4
    """Namesakes whose templates are this alike, in the profile's space, are one person."""
    listed: float = 0.55
    """A template this like a listed one, in the profile's space, is that person again."""
    norm_power: float = 4
    """A view weighs its embedding's length to this power, since blur and occlusion shorten it."""
