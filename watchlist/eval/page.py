"""Self-contained HTML reports: headings, text, tables and figures, in one file that prints well."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from watchlist.errors import DataError
from watchlist.files import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Sharp on a laptop's screen at the page's width, at some 150 kB for a full-width plot.
_DOTS_PER_INCH = 130

_TEMPLATES = Environment(
    loader=PackageLoader("watchlist.eval"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class Table:
    """For the terminal and the page alike."""

    title: str
    note: str
    headings: list[str]
    rows: list[list[object]]


class Page:
    """Whatever is added is text: only a `Markup` is taken for markup."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._parts: list[tuple[str, tuple[object, ...]]] = []
        """Each part's macro in `templates/parts.html`, and its arguments."""

    def section(self, heading: str, text: str = "") -> None:
        """A heading, and a paragraph under it."""
        self._parts.append(("heading", (heading,)))
        self.paragraph(text)

    def paragraph(self, text: str) -> None:
        """A paragraph, unless there is no text."""
        if text:
            self._parts.append(("paragraph", (text,)))

    def terms(self, meanings: Mapping[str, object]) -> None:
        """Terms with their meanings, or labels with their values."""
        self._parts.append(("terms", (meanings,)))

    def table(self, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """A table with one heading for each column."""
        self._parts.append(("table", (headings, list(rows))))

    def figure(self, figure: "Figure", description: str) -> None:
        """A plot, with words for those who cannot see it."""
        buffer = io.BytesIO()
        figure.savefig(buffer, format="png", dpi=_DOTS_PER_INCH)
        self.image(buffer.getvalue(), "image/png", description)

    def image(self, content: bytes, media_type: str, description: str) -> None:
        """A picture that is already encoded."""
        self._parts.append(("image", (media_type, base64.b64encode(content).decode(), description)))

    def fragment(self, markup: Markup) -> None:
        """What another template has rendered."""
        self._parts.append(("fragment", (markup,)))

    def render(self) -> str:
        """The whole document."""
        return _TEMPLATES.get_template("page.html").render(title=self._title, parts=self._parts)

    def save(self, path: Path) -> None:
        """Write the file. A forgotten argument must not put it in the place of a recording."""
        if path.is_file():
            with path.open("rb") as file:
                if file.read(1) not in (b"", b"<"):
                    raise DataError(f"{path} exists and is no HTML file, so it was not replaced")
        with replacing(path) as draft:
            draft.write_text(self.render(), "utf-8", "backslashreplace")
