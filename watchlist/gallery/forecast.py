"""What a target means for one site."""

from dataclasses import dataclass

from watchlist.gallery.caution import counts_as
from watchlist.gallery.profile import Profile

TARGETS = (0.01, 0.003, 0.001, 0.0003, 0.0001)


@dataclass(frozen=True)
class Forecast:
    """The false alarms are an upper bound, which only the hardest kinds of strangers come near."""

    target: float
    false_alarms_a_day: float
    found: float | None
    """The share of listed people's passages, from one photo each, as simulated in calibration."""


def forecasts(
    profile: Profile, footfall: int, listed: int, face_px: float, also: float
) -> list[Forecast]:
    """For the usual targets and `also` this one, the highest first, on a camera just started."""
    size = counts_as(listed)
    return [
        Forecast(target, target * footfall, profile.share_found(target, size, face_px))
        for target in sorted({*TARGETS, also}, reverse=True)
    ]
