"""`import`."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from watchlist.cli.context import author, load_encoder, open_store
from watchlist.cli.enrol import (
    EXPIRES_HELP,
    Face,
    Ignore,
    Lists,
    LookAlike,
    advised,
    confirm,
    until,
)
from watchlist.cli.output import complain, note, say
from watchlist.config import load_config
from watchlist.enrol.dates import DEFAULT_EXPIRY, DateOrder, parse_expiry
from watchlist.enrol.request import details, face_choice
from watchlist.store.records import NEVER, Entry
from watchlist.text import counted, local

if TYPE_CHECKING:
    from watchlist.enrol.sources import Batch, Listing, Problem
    from watchlist.enrol.sync import Change

app = typer.Typer()

Report = Callable[[list["Problem"]], None]


def _file_option(metavar: str, help_: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help_, rich_help_panel="Reading the file")


def _sync_option(help_: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, metavar=metavar, help=help_, rich_help_panel="Following a register")


@app.command("import")
def import_(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="SOURCE", readable=False, help="A CSV or XLSX file, or DIR with DIR/Name/*.jpg."
        ),
    ],
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="Why they are listed, unless the file says.")
    ] = "",
    expires: Annotated[
        str | None, typer.Option(metavar="WHEN", help=EXPIRES_HELP, show_default=DEFAULT_EXPIRY)
    ] = None,
    face: Face = None,
    lists: Lists = None,
    ignore: Ignore = False,
    look_alike: LookAlike = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check, and change nothing.")] = False,
    refused: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write refused rows to this CSV file.")
    ] = None,
    dates: Annotated[DateOrder | None, _file_option("dmy|mdy|ymd", "How to read 01/02/30.")] = None,
    encoding: Annotated[
        str | None, _file_option("NAME", "A CSV file's code page, such as cp1252, if not UTF-8.")
    ] = None,
    sheet: Annotated[str | None, _file_option("NAME", "The workbook's sheet to read.")] = None,
    column: Annotated[
        list[str] | None,
        _file_option("FIELD=TITLE", "Read a field from this column; may be repeated."),
    ] = None,
    skip_column: Annotated[
        list[str] | None, _file_option("TITLE", "Do not read this column; may be repeated.")
    ] = None,
    sync: Annotated[
        bool, _sync_option("Add, change and erase until entries with a ref match.", "--sync")
    ] = False,
    yes: Annotated[bool, _sync_option("Do not ask before changing.", "--yes", "-y")] = False,
    allow_removals: Annotated[
        int | None,
        _sync_option("Let it erase up to N people, in place of the usual limit.", metavar="N"),
    ] = None,
) -> None:
    """Enrol many people from a register or a folder, or follow a register. Safe to repeat."""
    from watchlist.enrol.columns import Columns
    from watchlist.enrol.importing import write_refused
    from watchlist.enrol.sources import Options, from_folder, from_register

    if source.is_dir() and (sync or refused):
        raise typer.BadParameter("--sync and --refused need a CSV or XLSX file")
    if source.is_dir() and not reason:
        raise typer.BadParameter("a folder's people need one", param_hint="--reason")
    if refused and refused.exists() and refused.samefile(source):
        raise typer.BadParameter("would overwrite the register", param_hint="--refused")
    load_config()  # Dates are read in its time zone.
    details(reason=reason or None, lists=lists)
    if expires is not None:
        parse_expiry(expires, dates)
    columns = Columns.parse(column or (), skip_column or ())
    stated = reason or None, expires, lists, ignore or None
    options = Options(*stated, face_choice(face), dates, encoding, sheet, columns)
    batch = (
        from_folder(source, options) if source.is_dir() else from_register(source, options, sync)
    )
    _describe(source, batch)
    problems: list[Problem] = []

    def report(found: "list[Problem]") -> None:
        problems.extend(found)
        for problem in found:
            complain(f"{_place(source, problem.lines)}{advised(problem.error)}")

    try:
        if sync:
            _sync(batch, report, look_alike, dry_run, yes, allow_removals)
        else:
            _merge(source, batch, report, look_alike, dry_run)
    finally:
        if refused:
            write_refused(refused, batch.table, problems)
    raise typer.Exit(bool(problems))


def _describe(source: Path, batch: "Batch") -> None:
    # A mistyped list is one that no camera watches, so show which ones the file names.
    named = Counter(name for p in batch.listings for name in p.details.get("lists", ()))
    if len(named) > 1:
        note("Lists: " + ", ".join(f"'{name}' ({count})" for name, count in sorted(named.items())))
    if batch.unread:
        note(f"{source}: columns not used: {', '.join(batch.unread)}")


def _place(source: Path, lines: tuple[int, ...]) -> str:
    return f"{source}, line {', '.join(map(str, lines))}: " if lines else ""


def _merge(source: Path, batch: "Batch", report: Report, look_alike: bool, dry_run: bool) -> None:
    from watchlist.enrol.enroller import Enroller
    from watchlist.enrol.importing import merge_all
    from watchlist.enrol.sources import Problem

    report(batch.problems)
    store, counts = open_store(write=not dry_run), Counter(problems=len(batch.problems))
    enroller = Enroller(store, load_encoder(load_config()), author(), dry_run)
    for listing, outcome in merge_all(enroller, batch.listings, store.now(), look_alike):
        report([Problem(error, listing.lines) for error in outcome.problems])
        counts.update({outcome.action: 1, "problems": len(outcome.problems)})
        if dry_run and outcome.action == "added":
            say(f"Would add {_newcomer(listing)}")
        if (entry := outcome.listed) and (differences := listing.differences(entry)):
            counts["different"] += 1
            shown = "; ".join(_differences(entry, differences))
            note(f"{_place(source, listing.lines)}differs from {entry.name}'s entry: {shown}")
    say(
        f"{'Dry run: ' if dry_run else ''}{counts['added']} added, "
        f"{counts['extended']} given new photos, {counts['unchanged']} already listed, "
        f"{counted(counts['problems'], 'problem')}."
    )
    if different := counts["different"]:
        rows = (
            "1 row differs from its entry"
            if different == 1
            else f"{different:,} rows differ from their entries"
        )
        say(f"{rows}. Only `import --sync` and `edit` change details.")


def _sync(
    batch: "Batch",
    report: Report,
    look_alike: bool,
    dry_run: bool,
    yes: bool,
    allow_removals: int | None,
) -> None:
    from watchlist.enrol.sync import Sync

    store = open_store(write=not dry_run)
    sync = Sync(store, lambda: load_encoder(load_config()), author(), look_alike)
    difference = sync.compare(batch)
    report(difference.problems)
    for change in difference.changes:
        say(_change(change))
    for entry in difference.removals:
        say(f"- {entry.name} ({entry.ref})")
    new = sum(change.entry is None for change in difference.changes)
    ended = f"{difference.ended} past their expiry, " if difference.ended else ""
    say(
        f"{'Dry run: ' if dry_run else ''}{new} to add, {len(difference.changes) - new} to change, "
        f"{len(difference.removals)} to erase, {difference.unchanged} unchanged, {ended}"
        f"{counted(len(difference.problems), 'problem')}."
    )
    sync.check_removals(batch, difference, allow_removals)
    if dry_run:
        return
    any_change = bool(difference.changes or difference.removals)
    if any_change and not yes:
        confirm("Make these changes?")
    report(late := sync.apply(difference))
    if any_change:
        say(f"Done, but for {counted(len(late), 'change')}." if late else "Done.")


def _change(change: "Change") -> str:
    if not (entry := change.entry):
        return f"+ {_newcomer(change.listing)}"
    parts = _differences(entry, change.details)
    if change.added:
        parts.append(f"{counted(len(change.added), 'photo')} added")
    if change.dropped:
        parts.append(f"{counted(len(change.dropped), 'photo')} erased")
    return f"~ {entry.name} ({change.listing.details['ref']}): {'; '.join(parts)}"


def _newcomer(listing: "Listing") -> str:
    request = listing.request()
    who = f"{request.name} ({request.ref})" if request.ref else request.name
    kind = "ignored" if request.ignore else f"on {', '.join(request.lists)}"
    return f"{who}, {kind}, {until(request.expires, day_only=True)}: {request.reason}"


def _differences(entry: Entry, wanted: dict[str, Any]) -> list[str]:
    return [
        f"{key} {_shown(key, getattr(entry, key))} -> {_shown(key, value)}"
        for key, value in wanted.items()
    ]


def _shown(key: str, value: Any) -> str:
    if key == "expires":
        return "never" if value >= NEVER else local(value).removesuffix(" 23:59:59")
    if key == "ignore":
        return "yes" if value else "no"
    if key == "lists":
        return ", ".join(value)
    return f"'{value}'" if value else "none"
