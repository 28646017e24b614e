"""The list in memory, as parallel arrays, and the stored form of an entry's model."""

import json
import sys
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from watchlist.arrays import Bools, Floats
from watchlist.gallery.space import Space

_SPACE_ID_BYTES = 16


def _layout(dimensions: int) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("space", f"S{_SPACE_ID_BYTES}"),
            ("kappa", "<f4"),
            ("lambda", "<f4"),
            ("template", "<f4", dimensions),
        ]
    )


def pack_models(templates: Floats, space: Space | None) -> list[bytes]:
    """Fit each template, and return it as it is stored. With no space, fitting waits for one."""
    rows = np.zeros(len(templates), _layout(templates.shape[1]))
    rows["template"] = templates
    if space:
        rows["space"], rows["kappa"] = space.id, space.kappa
        rows["lambda"] = space.lambdas(space.project(templates))
    return [row.tobytes() for row in rows]


def unpack_models(stored: Sequence[bytes], space: Space) -> NDArray[np.void]:
    """Stored models as records. Those that were fitted under another profile are fitted again."""
    rows = np.frombuffer(bytearray().join(stored), _layout(len(space.mean)))
    if (stale := rows["space"] != space.id.encode()).any():
        rows["lambda"][stale] = space.lambdas(space.project(rows["template"][stale]))
        rows["space"], rows["kappa"] = space.id, space.kappa
    return rows


@dataclass(frozen=True)
class Roster:
    """Row i of every array is one entry."""

    ids: NDArray[np.bytes_]
    names: NDArray[Any]
    lists: NDArray[Any]
    """Each entry's list names, joined by line breaks."""
    ignore: Bools
    expires: Floats
    templates: Floats
    """As `Space.project` gives them."""
    lambda_: Floats

    @classmethod
    def read(cls, entries: Sequence[bytes], models: Sequence[bytes], space: Space) -> Self:
        """From entries and their models, as stored."""
        details = json.loads(b"[%s]" % b",".join(entries))
        rows = unpack_models(models, space)
        return cls(
            np.array([entry["id"] for entry in details], "S16"),
            np.array([entry["name"] for entry in details], object),
            np.array([sys.intern("\n".join(entry["lists"])) for entry in details], object),
            np.array([entry["ignore"] for entry in details], bool),
            np.array([entry["expires"] for entry in details], float),
            space.project(rows["template"]),
            rows["lambda"].copy(),
        )

    @classmethod
    def of(cls, templates: Floats, space: Space) -> Self:
        """A list for experiments, on which each entry's id and name are its row number."""
        common = {"lists": [], "ignore": False, "expires": sys.float_info.max}
        rows = ({"id": str(row), "name": str(row), **common} for row in range(len(templates)))
        return cls.read(
            [json.dumps(r).encode() for r in rows], pack_models(templates, space), space
        )

    @classmethod
    def join(cls, parts: Iterable[Self], most: int) -> Self:
        """All the rows of one or more parts. Only one part need be in memory at a time."""
        columns: list[NDArray[Any]] = []
        end = 0
        for part in parts:
            values = vars(part).values()
            columns = columns or [np.empty((most, *v.shape[1:]), v.dtype) for v in values]
            for column, value in zip(columns, values, strict=True):
                column[end : end + len(part)] = value
            end += len(part)
        return cls(*columns)[:end]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))

    def updated(self, changed: Collection[str], rows: Self) -> Self:
        """Without the changed ids, and with these rows. The arrays are copied only once."""
        cuts = np.flatnonzero(np.isin(self.ids, np.array(list(changed), "S16")))
        kept = [self[a:b] for a, b in zip([0, *cuts + 1], [*cuts, len(self)], strict=True)]
        return self.join([*kept, rows], len(self) - len(cuts) + len(rows))

    def on(self, lists: Collection[str]) -> Bools:
        """Which entries are on any of these lists; all of them if none is named."""
        if not lists:
            return np.ones(len(self), bool)
        wanted = {key: not set(key.split("\n")).isdisjoint(lists) for key in set(self.lists)}
        return np.fromiter(map(wanted.get, self.lists), bool, len(self))
