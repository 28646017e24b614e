"""`calibrate` and `profile`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watchlist.cli.context import author, list_embedder, load_encoder, model_files, open_store
from watchlist.cli.datasets import Cache, GroupsFile, take_sample
from watchlist.cli.output import Json, json_lines, say
from watchlist.cli.rates import MetricsFile, Pushgateway, print_rates, rate_samples
from watchlist.config import Config, load_config
from watchlist.errors import DataError
from watchlist.files import replacing

if TYPE_CHECKING:
    from watchlist.calibration.rates import Rates
    from watchlist.gallery.profile import Profile

app = typer.Typer()
profile_app = typer.Typer(help="Activate a profile, or go back.", no_args_is_help=True)
app.add_typer(profile_app, name="profile")


@app.command()
def calibrate(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="DIR...",
            help="Folders with one photo of each stranger, or a folder for each; or recordings.",
        ),
    ],
    groups: GroupsFile = None,
    footage: Annotated[
        bool,
        typer.Option("--footage", help="The paths are this site's videos, or folders of them."),
    ] = False,
    activate: Annotated[bool, typer.Option(help="Use the profile if it passes its check.")] = True,
    output: Annotated[Path | None, typer.Option(metavar="FILE.npz", help="Save it too.")] = None,
    cache: Cache = None,
    metrics_file: MetricsFile = None,
    pushgateway: Pushgateway = None,
    as_json: Json = False,
) -> None:
    """Measure how strangers score, and make the profile that thresholds follow."""
    from watchlist.calibration import gate
    from watchlist.eval.export import export

    if footage and (groups or cache):
        raise typer.BadParameter("--groups and --cache are for folders of photos, not --footage")
    config = load_config()
    store = open_store(config, write=True) if activate else None
    if footage:
        profile, rates = _from_footage(config, paths)
    else:
        profile, rates = _from_photos(config, paths, groups, cache)
    if output:
        with replacing(output) as draft:
            draft.write_bytes(profile.to_bytes())
    active = store is not None and gate.admit(store, profile, rates, author())
    if as_json:
        facts = {"profile": profile.id, "origin": profile.origin, "site_shift": profile.site_shift}
        json_lines([facts | {"active": active} | asdict(rates)])
    else:
        print_rates(rates)
        say(f"Profile {profile.id}, from {profile.origin}, is {'' if active else 'not '}active.")
    export("calibrate", rate_samples(rates), metrics_file, pushgateway)
    if shortfall := gate.shortfall(rates):
        raise shortfall


def _from_photos(
    config: Config, folders: list[Path], groups: Path | None, cache: Path | None
) -> tuple["Profile", "Rates"]:
    from watchlist.calibration.dataset import Dataset
    from watchlist.calibration.fit import check_size, fit_profile
    from watchlist.calibration.rates import measure

    data = [Dataset.read(folder) for folder in folders]
    check_size(data)
    sample = take_sample(config, data, load_encoder(config), groups, cache)
    profile = fit_profile(sample, ~sample.held_out)
    return profile, measure(profile, sample, sample.held_out)


def _from_footage(config: Config, paths: list[Path]) -> tuple["Profile", "Rates"]:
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
    return calibrate_site(base, watch(sources, encoder, config.settings, base.traits))


@profile_app.command("activate")
def activate_file(
    file: Annotated[Path, typer.Argument(metavar="FILE.npz", help="The saved profile.")],
) -> None:
    """Use a profile that `calibrate --output` saved."""
    from watchlist.gallery.profile import Profile
    from watchlist.recognition.views import RULE
    from watchlist.store import profiles
    from watchlist.vision.encoder import fingerprint

    profile, config = Profile.from_bytes(file.read_bytes()), load_config()
    store = open_store(config, write=True)
    encoder = fingerprint(model_files(config).pinned(list_embedder(store)))
    profiles.activate(store, profiles.check_profile(profile, encoder, RULE), author())
    say(f"Profile {profile.id}, from {profile.origin}, is active.")


@profile_app.command()
def rollback() -> None:
    """Return to the profile that was active before this one."""
    from watchlist.store import profiles

    profile = profiles.roll_back(open_store(write=True), author())
    say(f"Profile {profile.id}, from {profile.origin}, is active.")
