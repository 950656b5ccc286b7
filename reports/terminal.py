"""A report as tables on a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from reports.numbers import written
from reports.report import Column, Empty, Matrices, Matrix, Part, Report, Table
from stats.bootstrap import Estimate


def print_report(report: Report) -> None:
    console = Console()
    console.print(_plain(report.title, "bold"), _plain(report.basis), sep="\n")
    for warning in report.warnings:
        console.print(_plain(warning, "yellow"))
    for section in report.sections:
        console.print(Text(), _plain(section.title, "bold"), sep="\n")
        if isinstance(section, Empty):
            console.print(_plain(section.advice))
            continue
        if isinstance(section, Matrices):
            console.print(*map(_confusion, section.matrices))
        elif section.rows:
            console.print(_grid(section))
        if section.note:
            console.print(_plain(section.note, "dim"))
    if report.intervals and any(isinstance(section, Table) for section in report.sections):
        console.print(Text(), _plain(f"In brackets: 95% intervals. {report.intervals}", "dim"), sep="\n")


def _grid(table: Table) -> Grid:
    rows = table.rows[: table.first_rows]
    more = "More in --csv and --json." if table.folded_rows else None
    grid = Grid(box=box.SIMPLE_HEAD, pad_edge=False, padding=0, caption=more)
    grid.add_column(table.subject, overflow="fold")
    for column, cell in zip(table.columns, rows[0].cells, strict=True):
        # Counts are short, so their headings wrap and leave the room to the names.
        width = 9 if isinstance(cell, int) else None
        grid.add_column(_plain(column.heading), justify="right", overflow="fold", max_width=width)
    for row in rows:
        name = Text("\n").join([_plain(row.name), _plain(row.detail, "dim")]) if row.detail else _plain(row.name)
        grid.add_row(name, *map(_cell, row.cells, table.columns))
    return grid


def _confusion(matrix: Matrix) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, pad_edge=False, caption=_plain(matrix.note))
    grid.add_column(_plain(matrix.title), overflow="fold")
    for label in matrix.labels:
        grid.add_column(_plain(label), justify="right", overflow="fold")
    for label, counts in zip(matrix.labels, matrix.counts, strict=True):
        grid.add_row(_plain(label), *(f"{count:,}" for count in counts))
    return grid


def _cell(cell: Estimate | Part | int | str, column: Column) -> Text:
    if isinstance(cell, str):
        return _plain(cell)
    if isinstance(cell, int):
        return Text(f"{cell:,}")
    if isinstance(cell, Part):
        return Text(f"{cell.part:,} of {cell.whole:,}")
    if cell.value is None or cell.interval is None:
        return Text(f"undefined: {cell.reason}", "dim")
    value, low, high = (written(figure, column.scale) for figure in (cell.value, *cell.interval))
    n = f"{cell.n:,} {column.unit}{'' if cell.n == 1 else 's'}"
    return Text.assemble((value + "%" * (column.scale == "rate"), "bold"), f"\n[{low}, {high}]\n", (n, "dim"))


def _plain(text: str, style: str = "") -> Text:
    """Imported names are neither markup nor escape sequences."""
    return Text("".join(letter if letter.isprintable() else " " for letter in text), style)
