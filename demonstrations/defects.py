"""Names what is wrong with a demonstration, and where. No Django."""

from collections.abc import Iterator, Sequence
from typing import Any, NotRequired, TypedDict

from demonstrations import lines
from demonstrations.alignment import Row

KINDS = {
    "lists-differ": "Lists differ",
    "lengths-differ": "Lengths differ",
    "bare-group": "Group is not a list",
    "empty-group": "Empty group",
    "no-actions": "No actions",
    "misspelt-verb": "Misspelt verb",
    "unknown-verb": "Unknown verb",
    "no-verb": "No verb",
    "backticks": "Missing backticks",
    "count": "Carries a count",
}


class Defect(TypedDict):
    kind: str
    message: str
    action: NotRequired[int]


def of_lines(texts: Sequence[str]) -> list[Defect]:
    return [defect for number, text in enumerate(texts, 1) for defect in _of_line(text, f"Action {number}", number)]


def of_published(published: dict[str, Any], rows: Sequence[Row]) -> list[Defect]:
    found = [*_of_lengths(rows), *_of_differences(rows), *of_groups(published, rows)]
    return sorted([*found, *of_lines(published["single-action"])], key=lambda defect: defect.get("action", 0))


def of_groups(published: dict[str, Any], rows: Sequence[Row]) -> Iterator[Defect]:
    """The faults in the grouped list's shape. Storing the demonstration anew mends them."""
    starts = {row.group: row.number for row in rows if row.starts_group}
    number = 1
    for group, members in enumerate(published["grouped-action"], 1):
        number = starts.get(group, number)
        if isinstance(members, str):
            yield _at(number, "bare-group", f"Group {group} is bare text, where a list of actions belongs.")
        elif not members:
            yield _at(number, "empty-group", f"Group {group} holds no action.")


def _of_lengths(rows: Sequence[Row]) -> Iterator[Defect]:
    single, grouped = sum(row.single is not None for row in rows), sum(row.grouped is not None for row in rows)
    if not single:
        yield {"kind": "no-actions", "message": "The single list holds no action."}
    if single != grouped:
        message = f"The lists differ in length: {single} in the single list, {grouped} in the grouped list."
        yield {"kind": "lengths-differ", "message": message}


def _of_differences(rows: Sequence[Row]) -> Iterator[Defect]:
    for row in rows:
        if row.single == row.grouped:
            continue
        single, grouped = _quoted(row.single or ""), _quoted(row.grouped or "")
        if row.grouped is None:
            message = f"Action {row.number}, {single}, is missing from the grouped list."
        elif row.single is None:
            place = f"after action {row.number}" if row.number else "at its start"
            message = f"Group {row.group} has {grouped}, which the single list lacks {place}."
        else:
            message = f"Action {row.number} is {single} in the single list, but {grouped} in group {row.group}."
        yield _at(row.number, "lists-differ", message)
        if row.grouped is not None and (row.single is None or _faults(row.grouped) != _faults(row.single)):
            yield from _of_line(row.grouped, f"An action of group {row.group}", row.number)


def _faults(text: str) -> tuple[str, ...]:
    return lines.parse(text).faults


def _of_line(text: str, place: str, number: int) -> Iterator[Defect]:
    line = lines.parse(text)
    for fault in line.faults:
        wrong = {
            "misspelt-verb": f"spells {line.verb} as {line.written}",
            "unknown-verb": f"has the verb {line.written}, which is not one of OSWorld’s actions",
            "no-verb": f"starts with no verb: {_quoted(text)}",
            "backticks": f"lacks a backtick around its verb, {line.written}",
            "count": f"carries a count, so {line.count} actions are scored as one: {_quoted(text)}",
        }[fault]
        yield _at(number, fault, f"{place} {wrong}.")


def _at(number: int, kind: str, message: str) -> Defect:
    return {"kind": kind, "message": message, "action": max(number, 1)}


def _quoted(text: str) -> str:
    return f"“{text if len(text) <= 120 else text[:119] + '…'}”"
