"""The protocol's results as tables, and the words that they use."""

from watchlist.eval.lfw.evaluate import FARS, Row
from watchlist.eval.page import Table
from watchlist.text import counted, percent

_RATES = [f"{far * 100:g}%" for far in FARS]
_DIR_HEADINGS = [f"DIR at FAR {rate}" for rate in _RATES]

MEASURES = {
    "Probe": "A photo that is compared with the gallery.",
    "Rank 1": "The share of listed people's probes whose best match is the right person.",
    "FAR": "False alarm rate: the share of strangers' probes whose best match reaches a threshold.",
    "DIR": "Detection and identification rate: the share of listed people's probes whose best "
    "match is the right person and reaches the threshold that gives this FAR.",
}
METHODS = {
    "cos": "Cosine similarity between the embeddings.",
    "lda": "Cosine similarity after linear discriminant analysis, fitted to the training photos.",
    "evm": "The Extreme Value Machine. For each template it fits a Weibull distribution to the τ "
    "smallest distances to other people's training photos, each multiplied by α.",
    "daemon": "The daemon's score, before it lowers that of a probe that resembles many entries.",
}
TEMPLATES = {
    "avg": "A person's gallery photos are averaged into one template.",
    "max": "Each gallery photo is a template, and a person gets their best one's score.",
}
_PROBE_SETS = {"O1": "S and K", "O2": "S and U", "O3": "S, K and U"}


def photo_sets(report: Row) -> dict[str, str]:
    """The paper's letter for each set of photos, and what the set holds in this run."""
    photos = {name: counted(count, "photo") for name, count in report["counts"].items()}
    sets = {
        "G": f"The gallery: {photos['gallery']} of the {report['listed']:,} listed people.",
        "S": f"Known probes: the listed people's other {photos['known']}.",
        "K": f"Known unknowns: {photos['known_unknown']} of strangers. One more photo of each "
        "of them and the gallery are the training photos.",
        "U": f"Unknown unknowns: {photos['unknown']} of strangers whom training never saw.",
    }
    tested = {row["probes"] for row in report["results"]}
    return sets | {name: f"The probes of {_PROBE_SETS[name]}." for name in sorted(tested)}


def tables(report: Row) -> list[Table]:
    """Every figure of the report that is not a curve."""
    parts = [_open_set(report), _intervals(report)]
    if report["doubtful"]:
        parts.append(_without_doubtful(report))
    if report["profile"]:
        parts.append(_at_own_thresholds(report))
    if "variants" in report:
        parts.append(_variants(report))
    return parts


def _dirs(row: Row) -> list[str]:
    return [percent(rate, 2) for rate in row["dir"].values()]


def _open_set(report: Row) -> Table:
    return Table(
        "Listed people found",
        "A dash means that there are too few strangers to measure that false alarm rate.",
        ["method", "template", "probes", "rank 1", *_DIR_HEADINGS],
        [
            [r["method"], r["template"], r["probes"], percent(r["rank1"], 2), *_dirs(r)]
            for r in report["results"]
        ],
    )


def _intervals(report: Row) -> Table:
    def spans(row: Row) -> list[str]:
        intervals = row["dir_interval"].values()
        return ["{:.1%} to {:.1%}".format(*span) if span else "-" for span in intervals]

    return Table(
        "How certain those figures are",
        "95% intervals on O3, from resampling whole people. Where nobody was missed, resampling "
        "cannot show how many might be.",
        ["method", "template", *_DIR_HEADINGS],
        [[r["method"], r["template"], *spans(r)] for r in report["results"] if r["probes"] == "O3"],
    )


def _without_doubtful(report: Row) -> Table:
    return Table(
        "O3 without the doubtful strangers",
        f"Left out here: {counted(report['doubtful'], 'photo')} that LFW calls a stranger's, but "
        "that may show a listed person under another name (model-labelled, from names and scores).",
        ["method", "template", *_DIR_HEADINGS],
        [[r["method"], r["template"], *_dirs(r)] for r in report["without_doubtful"]],
    )


def _at_own_thresholds(report: Row) -> Table:
    return Table(
        "The daemon at its own thresholds",
        "Here the thresholds come from the profile, which never saw these strangers.",
        ["target FAR", "strangers' photos", "realised FAR", "DIR"],
        [
            [percent(r["target"]), r["strangers"], percent(r["realised"], 2), percent(r["dir"], 2)]
            for r in report["profile"]
        ],
    )


def _variants(report: Row) -> Table:
    variants = [(row["variant"], row) for row in report["variants"]]
    for row in report["sweeps"]["alpha"] + report["sweeps"]["tau"]:
        variants.append((f"evm, alpha {row['alpha']}, tau {row['tau']}", row))
    return Table(
        "Variants and sweeps",
        "All with averaged templates. libMR is the library that the paper fits with. Z-norm is "
        'cosine, standardised for each template. "Other people" are those of K, with every photo.',
        ["variant", "probes", "rank 1", *_DIR_HEADINGS],
        [[name, r["probes"], percent(r["rank1"], 2), *_dirs(r)] for name, r in variants],
    )
