"""Self-contained HTML reports: headings, text, tables and figures, in one file."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from matplotlib.figure import Figure

from watchlist.files import replacing

_STYLE = """
body { max-width: 64rem; margin: 2rem auto; padding: 0 1rem; font: 1rem/1.5 system-ui, sans-serif; }
img { max-width: 100%; }
table { display: block; overflow-x: auto; border-collapse: collapse; font-size: .9rem; }
th, td { padding: .2rem 1.2rem .2rem 0; border-bottom: 1px solid #ddd; text-align: left; }
td { font-variant-numeric: tabular-nums; white-space: nowrap; }
"""


class Page:
    """Whatever is added is text: nothing in it is taken for markup."""

    def __init__(self, title: str) -> None:
        self._parts = [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escape(title)}</title><style>{_STYLE}</style><h1>{escape(title)}</h1>",
        ]

    def section(self, heading: str, text: str = "") -> None:
        """A heading, and a paragraph under it."""
        self._parts.append(f"<h2>{escape(heading)}</h2><p>{escape(text)}</p>")

    def table(self, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """A table with one heading for each column."""
        lines = [("th", headings), *(("td", row) for row in rows)]
        cells = ("".join(f"<{tag}>{escape(str(cell))}" for cell in row) for tag, row in lines)
        self._parts.append(f"<table><tr>{'<tr>'.join(cells)}</table>")

    def figure(self, figure: Figure, description: str) -> None:
        """A plot, with words for those who cannot see it."""
        buffer = io.BytesIO()
        figure.savefig(buffer, format="png", dpi=130)
        self.image(buffer.getvalue(), "image/png", description)

    def image(self, content: bytes, media_type: str, description: str) -> None:
        """A picture that is already encoded."""
        source = f"data:{media_type};base64,{base64.b64encode(content).decode()}"
        self._parts.append(f'<img src="{source}" alt="{escape(description)}">')

    def save(self, path: Path) -> None:
        """Write the file."""
        with replacing(path) as draft:
            draft.write_text("\n".join(self._parts), "utf-8", "backslashreplace")
