"""Groups are stored as cuts: the numbers of the actions after which a new group starts."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TypeVar

T = TypeVar("T")


def grouped(actions: Sequence[T], cuts: Sequence[int]) -> list[list[T]]:
    return [list(actions[start:end]) for start, end in pairwise([0, *cuts, len(actions)])] if actions else []


def cuts_among(rows: Iterable[tuple[bool, bool]]) -> list[int]:
    """Each row says whether it starts a group and whether it is kept. A dropped row hands its cut to the next."""
    cuts, kept_so_far, cut_is_due = [], 0, False
    for starts_group, is_kept in rows:
        cut_is_due |= starts_group
        if is_kept:
            if cut_is_due and kept_so_far:
                cuts.append(kept_so_far)
            kept_so_far, cut_is_due = kept_so_far + 1, False
    return cuts
