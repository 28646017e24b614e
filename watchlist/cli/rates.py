"""How commands print and export false alarm rates."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watchlist.cli.output import say, table

if TYPE_CHECKING:
    from watchlist.calibration.rates import Rates
    from watchlist.eval.export import Measurement

MetricsFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write Prometheus metrics to this file.")
]
Pushgateway = Annotated[str | None, typer.Option(metavar="URL", help="Push the metrics there.")]


def print_rates(rates: "Rates") -> None:
    """The realised rates as tables."""
    from watchlist.eval.rates_report import tables

    for part in tables(rates):
        say(f"{part.title}. {part.note}")
        table(part.headings, part.rows)
        print()


def rate_samples(rates: "Rates") -> Iterator["Measurement"]:
    """The realised rates as metrics. Each group's has a name of its own."""
    for rate in [*rates.rates, *rates.groups]:
        labels = {key: vars(rate)[key] for key in ("kind", "photos", "target", "list_size")}
        prefix = "group_" if rate.group else ""
        labels |= {"group": rate.group} if rate.group else {}
        yield f"{prefix}false_alarm_rate", labels, rate.realised
        yield f"{prefix}false_alarm_rate_upper", labels, rate.interval[1]
        yield f"{prefix}found", labels, rate.found
