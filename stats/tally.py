"""Reduces raters' answers to counts by cluster, from which every figure of agreement follows."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
GAP = -1

# Two raters' answers on the same items of one block. `count` is of those items. Where an item has m answers, each of
# its pairs adds 2 ÷ (m − 1) to `values` and 1 ÷ (its pairs) to `items`, so that they add up to m and to 1.
_PAIR = np.dtype(
    [(name, np.int64) for name in ("cluster", "first_rater", "second_rater", "first", "second")]
    + [(name, np.float64) for name in ("count", "values", "items")]
)
# An answer, compared or not. Each of an item's m answers adds 1 ÷ m to `items`.
_ANSWER = np.dtype([("cluster", np.int64), ("answer", np.int64), ("items", np.float64)])


class Block(NamedTuple):
    """Some raters' answers on some items of one cluster."""

    cluster: Hashable
    raters: Integers  # Their numbers, rising.
    answers: NDArray[np.int16]  # By rater and item: the answer's number from 0, in order if it has one, or `GAP`.


@dataclass(frozen=True)
class Tally:
    pairs: NDArray[np.void]
    answers: NDArray[np.void]
    clusters: int
    items_compared: int  # Those with at least two answers.


def tally(blocks: Iterable[Block]) -> Tally:
    clusters: dict[Hashable, int] = {}
    pairs: list[NDArray[np.float64]] = []
    answers: list[NDArray[np.float64]] = []
    compared = 0
    for block in blocks:
        rater, item = np.nonzero(block.answers != GAP)
        if not len(item):
            continue
        cluster = clusters.setdefault(block.cluster, len(clusters))
        # One row for each answer that a rater gave, so products of rows count pairs without listing them.
        width = int(block.answers.max()) + 1
        rows, row = np.unique(rater * width + block.answers[rater, item], return_inverse=True)
        who, what = block.raters[rows // width], rows % width
        gave = np.zeros((len(rows), block.answers.shape[1]))
        gave[row, item] = 1
        given = gave.sum(axis=0)
        compared += int(np.count_nonzero(given > 1))
        given = np.maximum(given, 1)
        answers.append(np.array([np.full(len(rows), cluster), what, gave @ (1 / given)]))
        values = 2 / np.maximum(given - 1, 1)
        weighed = (gave * np.array([np.ones_like(given), values, values / given])[:, None]) @ gave.T
        a, b = np.nonzero((who[:, None] < who) & (weighed[0] > 0))
        pairs.append(np.array([np.full(len(a), cluster), who[a], who[b], what[a], what[b], *weighed[:, a, b]]))
    return Tally(_records(pairs, _PAIR), _records(answers, _ANSWER), len(clusters), compared)


def _records(parts: list[NDArray[np.float64]], layout: np.dtype[np.void]) -> NDArray[np.void]:
    records = np.empty(sum(part.shape[1] for part in parts), layout)
    if parts:
        for number, name in enumerate(layout.names or ()):
            records[name] = np.concatenate([part[number] for part in parts])
    return records
