"""`calibrate` and `profile`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watchlist.cli.context import author, list_embedder, load_encoder, model_files, open_store
from watchlist.cli.output import Json, json_lines, note, say, table
from watchlist.config import Config, load_config
from watchlist.errors import DataError
from watchlist.files import replacing
from watchlist.text import percent

if TYPE_CHECKING:
    from watchlist.calibration.dataset import Dataset
    from watchlist.calibration.rates import Rate
    from watchlist.eval.export import Sample
    from watchlist.gallery.profile import Profile

app = typer.Typer()
profile_app = typer.Typer(help="Activate a profile, or go back.", no_args_is_help=True)
app.add_typer(profile_app, name="profile")

MetricsFile = Annotated[Path | None, typer.Option(help="Write Prometheus metrics to this file.")]
Pushgateway = Annotated[str | None, typer.Option(metavar="URL", help="Push the metrics there.")]


def embedding_cache(config: Config, data: "Dataset") -> Path | None:
    """LFW's embeddings are kept. Those of any other folder may be a site's own people's."""
    return config.cache / "embeddings" if data.is_lfw else None


def print_rates(rates: list["Rate"]) -> None:
    """The realised rates as a table."""
    table(
        ["on", "photos", "list", "target", "realised", "95% interval", "1 list in 20", "found", ""],
        (
            (
                *(r.kind, r.photos, r.list_size, percent(r.target), percent(r.realised, 3)),
                "{:.3%} to {:.3%}".format(*r.interval),
                *(percent(r.worst_lists, 3), percent(r.found), "fitted tail" * r.extrapolated),
            )
            for r in rates
        ),
    )
    if any(rate.extrapolated for rate in rates):
        note("Fitted tail: this target lies beyond the data, so its threshold rests on a model.")


def rate_samples(rates: list["Rate"]) -> Iterator["Sample"]:
    """The realised rates as metrics."""
    for rate in rates:
        labels = {key: vars(rate)[key] for key in ("kind", "photos", "target", "list_size")}
        yield "false_alarm_rate", labels, rate.realised
        yield "false_alarm_rate_upper", labels, rate.interval[1]
        yield "found", labels, rate.found


@app.command()
def calibrate(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="DIR", help="A folder of people, as LFW is; or the recordings."),
    ],
    footage: Annotated[
        bool,
        typer.Option("--footage", help="The paths are this site's videos, or folders of them."),
    ] = False,
    activate: Annotated[bool, typer.Option(help="Use the profile if it passes its check.")] = True,
    output: Annotated[Path | None, typer.Option(metavar="FILE.npz", help="Save it too.")] = None,
    metrics_file: MetricsFile = None,
    pushgateway: Pushgateway = None,
    as_json: Json = False,
) -> None:
    """Measure how strangers score, and make the profile that thresholds follow."""
    from watchlist.eval.export import export
    from watchlist.store import profiles

    if len(paths) > 1 and not footage:
        raise typer.BadParameter("give one folder of people, or recordings with --footage")
    config = load_config()
    store = open_store(config) if activate else None
    profile, rates = _from_footage(config, paths) if footage else _from_people(config, paths[0])
    if output:
        with replacing(output) as draft:
            draft.write_bytes(profile.to_bytes())
    holds = all(rate.interval[0] <= rate.target for rate in rates)
    # Footage can only raise thresholds, so even a result that falls short is the safer one.
    active = activate and (holds or footage)
    if store and active:
        profiles.activate(store, profile, author())
    if as_json:
        facts = {"profile": profile.id, "origin": profile.origin, "site_shift": profile.site_shift}
        json_lines([facts | {"active": active, "rates": list(map(asdict, rates))}])
    else:
        print_rates(rates)
        state = "active" if active else "not active"
        say(f"Profile {profile.id}, from {profile.origin}, is {state}.")
    export("calibrate", rate_samples(rates), metrics_file, pushgateway)
    shortfall = "the profile misses a target on people that it never saw; give it more people"
    if not holds and footage:
        note(f"warning: {shortfall}, or choose a lower --far")
    elif not holds:
        raise DataError(shortfall)


def _from_people(config: Config, folder: Path) -> tuple["Profile", list["Rate"]]:
    from watchlist.calibration.dataset import Dataset
    from watchlist.calibration.fit import Sample, fit_profile, held_out
    from watchlist.calibration.rates import check

    data = Dataset.read(folder)
    sample = Sample.take(data, load_encoder(config), embedding_cache(config, data))
    profile = fit_profile(sample, ~held_out(data))
    return profile, check(sample, [(profile, held_out(data))])


def _from_footage(config: Config, paths: list[Path]) -> tuple["Profile", list["Rate"]]:
    from watchlist.calibration.footage import calibrate_site, watch
    from watchlist.compute.source import parse_source
    from watchlist.recognition.views import RULE
    from watchlist.store.profiles import active_profile, check_profile
    from watchlist.vision.folders import files_under

    sources = [parse_source(str(file)) for file in files_under(*paths)]
    if not sources or any(source.live for source in sources):
        raise DataError("--footage takes video files, or folders that hold some")
    encoder = load_encoder(config)
    base = check_profile(active_profile(open_store(config)), encoder.fingerprint, RULE)
    return calibrate_site(base, watch(sources, encoder, config.settings))


@profile_app.command("activate")
def activate_file(file: Annotated[Path, typer.Argument(metavar="FILE.npz")]) -> None:
    """Use a profile that `calibrate --output` saved."""
    from watchlist.gallery.profile import Profile
    from watchlist.recognition.views import RULE
    from watchlist.store import profiles
    from watchlist.vision.encoder import fingerprint

    profile, store = Profile.from_bytes(file.read_bytes()), open_store()
    encoder = fingerprint(model_files(load_config()).pinned(list_embedder(store)))
    profiles.activate(store, profiles.check_profile(profile, encoder, RULE), author())
    say(f"Profile {profile.id}, from {profile.origin}, is active.")


@profile_app.command()
def rollback() -> None:
    """Return to the profile that was active before this one."""
    from watchlist.store import profiles

    profile = profiles.roll_back(open_store(), author())
    say(f"Profile {profile.id}, from {profile.origin}, is active.")
