"""How far a queue has got."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from annotate.models import Queue, WorkItem
from stepmark.quality.ledger import Item
from stepmark.quality.pace import Pace, pace


class Band(NamedTuple):
    stage: str
    start: float  # In percent of the bar.
    width: float


@dataclass(frozen=True)
class Tally:
    wanted: int
    final: int
    in_review: int
    unreviewed: int  # Submitted, where no review was asked for.
    begun: int

    @property
    def submitted(self) -> int:
        return self.final + self.in_review + self.unreviewed

    @property
    def bands(self) -> list[Band]:
        bands, start = [], 0.0
        for stage in ("final", "in_review", "unreviewed", "begun"):
            width = 100 * getattr(self, stage) / (self.wanted or 1)
            bands.append(Band(stage, start, width))
            start += width
        return bands


@dataclass(frozen=True)
class Progress:
    queue: Queue
    all: Tally
    sample: Tally  # The items that two or more people are to do.
    sample_short: int  # Of those, made final with fewer than two people's work, which the queue will not add to.
    unit: str
    left: int  # In that unit, once for each person who is still to do it.
    pace: Pace | None


def progress(queue: Queue, items: Sequence[Item], today: date) -> Progress:
    in_steps = queue.kind == WorkItem.Kind.LABELLING

    def size(item: Item) -> int:
        return item.steps if in_steps else 1

    sample = [item for item in items if queue.wanted(item.draw) > 1]
    short = sum(item.final_by is not None and len(item.ordinary) < 2 for item in sample)
    left = sum(size(item) * _missing(queue, item) for item in items)
    done = [(piece.at.date(), size(item)) for item in items for piece in item.ordinary if piece.made_here]
    unit = "step" if in_steps else queue.kind
    return Progress(queue, _tally(items), _tally(sample), short, unit, left, pace(done, left, today))


def _missing(queue: Queue, item: Item) -> int:
    if item.final_by is not None or item.state != WorkItem.State.OPEN:
        return 0
    return max(0, queue.wanted(item.draw) - sum(piece.stands and not piece.gold for piece in item.pieces.values()))


def _tally(items: Sequence[Item]) -> Tally:
    stages = Counter(_stage(item) for item in items)
    return Tally(len(items), stages["final"], stages["in_review"], stages["unreviewed"], stages["begun"])


def _stage(item: Item) -> str:
    if item.state == WorkItem.State.IN_REVIEW:
        return "in_review"
    if item.final_by is not None:
        return "final"
    if item.state == WorkItem.State.DONE:
        return "unreviewed"
    return "begun" if item.pieces or item.holders else ""
