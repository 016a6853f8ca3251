"""HTML for notebooks. Every piece of text is escaped here."""

from collections.abc import Iterable, Sequence
from html import escape


def table(rows: Iterable[Sequence[str]]) -> str:
    """A table whose first column holds the names of its rows."""

    def cell(tag: str, text: str) -> str:
        return f'<{tag} style="text-align:left">{escape(text)}</{tag}>'

    lines = (cell("th", name) + "".join(cell("td", text) for text in rest) for name, *rest in rows)
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{escape(line)}</p>" for text in texts for line in text.splitlines())


def block(*parts: str) -> str:
    """The classes keep MathJax from reading a label with dollar signs as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


class Picture(str):
    """The text of an SVG file, which a notebook shows as a picture."""

    def _repr_svg_(self) -> str:
        return str(self)
