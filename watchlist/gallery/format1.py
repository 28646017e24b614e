"""Converts a profile of format 1, whose negatives were samples of one Gaussian."""

from typing import Any

import numpy as np

from watchlist.arrays import Floats, unit
from watchlist.gallery import evm

FOOTAGE_DROPPED = (
    "warning: a profile made from footage on the first release's shipped profile gives way to the "
    "new shipped one; run `watchlist calibrate --footage` again"
)
_SHIPPED = ("sface-", "4,139 people of LFW")
# What that release used for every embedder.
_TRAITS = {
    "same_track": 0.36,
    "same_face": 0.5,
    "one_person": 0.24,
    "same_namesake": 0.4,
    "listed": 0.55,
    "norm_power": 4,
}
_NEGATIVES = 3000
# Enough for the median κ and λ to settle.
_TEMPLATES = 200


def is_from_shipped(header: dict[str, Any]) -> bool:
    """Whether this is that release's own profile, with or without a site's footage on top."""
    return bool(
        header["encoder"].startswith(_SHIPPED[0]) and header["origin"].startswith(_SHIPPED[1])
    )


def converted(
    header: dict[str, Any], arrays: dict[str, Floats]
) -> tuple[dict[str, Any], dict[str, Floats]]:
    """The header and arrays of format 2.

    A Gaussian is about equally dense everywhere, so there are no centres, and every template gets
    the κ and λ that a typical one had. The tails then still hold.
    """
    mean, factor = arrays["mean"], arrays["factor"]
    # NumPy promises never to change RandomState's stream, unlike Generator's.
    normal = np.random.RandomState(0).standard_normal((_NEGATIVES + _TEMPLATES, len(factor)))
    people = unit(mean + normal @ factor)
    # Rounded, so that every machine gives the converted profile the same id.
    kappa, lambda_ = np.median(evm.fit(people[_NEGATIVES:], people[:_NEGATIVES]), axis=1).round(4)
    new = {"kappa": float(kappa), "lambda": float(lambda_), "traits": _TRAITS}
    none = np.zeros((0, len(mean)), np.float32)
    empty = {"mean": np.zeros_like(mean), "centres": none, "weights": none[:, 0]}
    return header | new | {"groups": 1, "found": {}}, arrays | empty
