"""The vertical axis that the reports' plots share: the share missed, on a logarithmic scale."""

import math

from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, NullLocator

EXPLANATION = (
    "Lower is better. The share missed is on a logarithmic scale, with a place for 0% at the "
    "bottom. Equal curves lie on top of one another."
)

# In decades: the room between "none missed" and the first tick, and beyond both ends of the scale.
_ZERO_GAP = 0.4
_MARGIN = 0.1


def show_misses(axes: Axes, label: str, total: int) -> None:
    """Scale y for shares of `total` things, so that none missed and all missed both show."""
    decades = max(math.ceil(math.log10(total)), 1)
    least = 10.0**-decades
    axes.set_yscale("symlog", linthresh=least, linscale=_ZERO_GAP)
    axes.set_ylim(-least * _MARGIN / _ZERO_GAP, 10**_MARGIN)
    steps = [step * 10.0**-decade for decade in range(1, decades + 1) for step in (1, 3)]
    axes.yaxis.set_major_locator(FixedLocator(sorted([0, *steps, 1])))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(as_percent)
    axes.set_ylabel(label)
    axes.grid(alpha=0.3)


def as_percent(share: float, _position: object = None) -> str:
    """A tick's label."""
    return f"{100 * share:g}%"
