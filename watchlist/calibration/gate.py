"""Decides whether a new profile may be used."""

from scipy.special import ndtri

from watchlist.calibration.rates import Rate, Rates
from watchlist.errors import DataError
from watchlist.gallery.profile import Profile
from watchlist.store import profiles
from watchlist.store.store import Store
from watchlist.text import percent

# One tail of a 95% interval.
_ONE_SIDE = 0.025


def shortfall(rates: Rates) -> DataError | None:
    """Why a profile with these rates, on people that it never saw, must not be used."""
    if not rates.rates:
        return DataError("too few people were left to check the profile on; give it more people")
    # Among hundreds of 95% intervals a few miss by chance, so each is widened for their number.
    wider = ndtri(_ONE_SIDE / len(list(rates))) / ndtri(_ONE_SIDE)

    def least_times_target(rate: Rate) -> float:
        if not rate.realised:
            return 0.0
        return float(rate.realised * (rate.interval[0] / rate.realised) ** wider / rate.target)

    if least_times_target(worst := max(rates, key=least_times_target)) > 1:
        return DataError(
            f"the profile fails its check: {percent(worst.realised, 2)} of "
            f"{worst.group or 'the'} {worst.kind} raise an alarm on lists of {worst.list_size}, "
            f"at a target of {percent(worst.target)}; give it more people"
        )
    return None


def admit(store: Store, profile: Profile, rates: Rates, author: str) -> bool:
    """Activate the profile if it passes its check, and say whether it did."""
    if shortfall(rates):
        return False
    profiles.activate(store, profile, author)
    return True
