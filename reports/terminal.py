"""A report as tables on a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from reports.report import Column, Report, Table
from stats.bootstrap import Estimate


def print_report(report: Report) -> None:
    console = Console()
    console.print(_plain(report.title, "bold"), _plain(report.basis), sep="\n")
    for warning in report.warnings:
        console.print(_plain(warning, "yellow"))
    for table in report.tables:
        if table.rows:
            console.print(_grid(table))
        if table.note:
            console.print(_plain(table.note))
    if report.tables:
        console.print(_plain("In brackets: 95% intervals, from resampling tasks.", "dim"))


def _grid(table: Table) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, pad_edge=False, padding=0)
    grid.add_column(table.subject, overflow="fold")
    for column in table.columns:
        # Counts are short, so their headings wrap and leave the room to the names.
        grid.add_column(column.heading, justify="right", overflow="fold", max_width=None if column.unit else 9)
    for row in table.rows:
        grid.add_row(_plain(row.name), *map(_cell, row.cells, table.columns))
    return grid


def _cell(cell: Estimate | int, column: Column) -> Text:
    if isinstance(cell, int):
        return Text(f"{cell:,}")
    if cell.value is None or cell.interval is None:
        return Text(f"undefined: {cell.reason}", "dim")
    low, high = cell.interval
    n = f"{cell.n:,} {column.unit}{'' if cell.n == 1 else 's'}"
    return Text.assemble((f"{cell.value:.1%}", "bold"), f" [{100 * low:.1f}, {100 * high:.1f}]\n", (n, "dim"))


def _plain(text: str, style: str = "") -> Text:
    """Imported names are neither markup nor escape sequences."""
    return Text("".join(letter if letter.isprintable() else " " for letter in text), style)
