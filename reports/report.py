"""What every kind of report is made of. The page, the files and the terminal are all drawn from this."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stats.bootstrap import Estimate


@dataclass(frozen=True)
class Choices:
    """What the reader asked for. Empty means the default."""

    protocol: str = ""
    rater: str = ""
    guess: bool = False  # Take the likeliest of several protocols; a page has a menu to change it.


@dataclass(frozen=True)
class Column:
    heading: str
    meaning: str = ""
    unit: str = ""  # What a figure's n counts, in the singular. A column of plain counts has none.


@dataclass(frozen=True)
class Row:
    name: str
    cells: Sequence["Estimate | int"]
    runs: dict[str, str] = field(default_factory=dict)  # The filters that list the runs behind it.


@dataclass(frozen=True)
class Table:
    title: str
    subject: str  # The heading over the rows' names.
    columns: Sequence[Column]
    rows: Sequence[Row]
    note: str = ""


@dataclass(frozen=True)
class Menu:
    """A field of `Choices` that the page offers."""

    name: str
    label: str
    chosen: str
    options: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class RunNote:
    """A run that the reader may want to open, and why."""

    slug: str
    name: str
    note: str


@dataclass(frozen=True)
class Report:
    title: str
    basis: str  # Which labels were used.
    warnings: Sequence[str]
    tables: Sequence[Table]
    data: dict[str, Any]  # The JSON.
    sheet: Sequence[Sequence[str | float | None]]  # The CSV, with its header.
    menus: Sequence[Menu] = ()
    run_notes: Sequence[RunNote] = ()
