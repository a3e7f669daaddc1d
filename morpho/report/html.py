"""One HTML file that holds its own styles and pictures, and no script."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader

from morpho import __version__


class Cell(NamedTuple):
    """A figure, with a note such as its interval in smaller type."""

    text: str
    note: str = ""


@dataclass(frozen=True)
class Grid:
    """A table of text or `Cell`s, with its index as the first column. `folded` hides it until clicked."""

    caption: str
    table: pd.DataFrame
    folded: bool = False


@dataclass(frozen=True)
class Picture:
    """`source` is a data URI, as `charts` makes them."""

    caption: str
    source: str


@dataclass(frozen=True)
class Section:
    """A heading over paragraphs, tables and pictures."""

    title: str
    blocks: Sequence[str | Grid | Picture]


def render(title: str, lead: str, highlights: Sequence[tuple[str, Cell]], sections: Sequence[Section]) -> str:
    """The page. All text is escaped, and sections without blocks are left out."""
    environment = Environment(loader=PackageLoader("morpho.report", "."), autoescape=True, trim_blocks=True)
    environment.tests |= {"cell": lambda x: isinstance(x, Cell), "picture": lambda x: isinstance(x, Picture)}
    return environment.get_template("page.html").render(
        title=title,
        lead=lead,
        highlights=highlights,
        sections=[section for section in sections if section.blocks],
        version=__version__,
    )
