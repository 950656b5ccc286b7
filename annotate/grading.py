"""How far a labelling agrees with a final: the share of steps and run questions that are answered the same."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, zip_longest
from operator import itemgetter
from typing import Any, NamedTuple, cast

from django.db.models import F, Q, TextField
from django.db.models.functions import Cast
from pydantic_core import from_json

from annotate import comparison, labellings
from annotate.models import Labelling, Protocol, Queue, by_people


@dataclass(frozen=True)
class Grade:
    asked: int  # The steps and run questions that either has answered. Free text is a remark, and is not among them.
    differing_steps: list[int]
    differing_answers: list[str]

    @property
    def same(self) -> int:
        return self.asked - len(self.differing_steps) - len(self.differing_answers)

    @property
    def share(self) -> float:
        return self.same / self.asked


class Graded(NamedTuple):
    item: int
    rater: int
    grade: Grade


class _Said(NamedTuple):
    """All that a comparison reads of a labelling. Building models would take a third of a study's grading."""

    protocol: Protocol
    plan_version: int | None
    answers: dict[str, Any]
    steps: list[dict[str, Any]]


def grade(labelling: Labelling | _Said, final: Labelling | _Said) -> Grade | None:
    """None if they are on different versions of the plan or the protocol, or answer nothing that can be compared."""
    protocol = final.protocol
    if (labelling.protocol, labelling.plan_version) != (protocol, final.plan_version):
        return None
    free_text = {question["name"] for question in protocol.questions if question["type"] == "text"}
    asked = len({*labelling.answers, *final.answers} - free_text)
    # Most steps are stored alike, and are spared the comparison.
    pairs = list(zip_longest(labelling.steps, final.steps)) if asks_each_step(protocol) else []
    unlike = [pair for pair in pairs if pair[0] != pair[1]]
    asked += len(pairs) - len(unlike) + len({step["index"] for pair in unlike for step in pair if step})
    if not unlike and labelling.answers == final.answers:
        return Grade(asked, [], []) if asked else None
    rest = [
        cast(Labelling, _Said(protocol, one.plan_version, one.answers, [pair[side] for pair in unlike if pair[side]]))
        for side, one in enumerate((labelling, final))
    ]
    return Grade(asked, comparison.differing_steps(rest), comparison.differing_answers(rest)) if asked else None


def asks_each_step(protocol: Protocol) -> bool:
    return any(question["on"] != "run" and question["type"] != "text" for question in protocol.questions)


def graded(queue: Queue, rater: int | None = None) -> Iterator[Graded]:
    """Each person's independent labellings in the queue against their finals, in two queries."""
    project = queue.project
    protocols = project.protocols.in_bulk()
    theirs = by_people("submission__rater") & (Q(submission__rater=rater) if rater else Q())
    independent = Labelling.objects.filter(
        labellings.INDEPENDENT, theirs, submission__item__in=queue.items, run__task__excluded=False
    )
    final = "submission__item__final__labelling__"
    rows = independent.filter(submission__item__final__isnull=False).order_by("submission__item", "pk")
    fields = ["protocol", "plan_version", "answers", "steps"]
    own, finals = ([_column(prefix, field) for field in fields] for prefix in ("", final))

    def read(protocol: int, plan_version: int | None, answers: str, steps: str) -> _Said:
        return _Said(protocols[protocol], plan_version, from_json(answers), from_json(steps))

    values = rows.values_list("submission__item", "submission__rater", *own, *finals).iterator(chunk_size=200)
    for item, of_item in groupby(values, itemgetter(0)):
        latest = {row[1]: row for row in of_item}
        key = read(*next(iter(latest.values()))[6:])
        for rater_id, row in latest.items():
            if result := grade(key if row[2:6] == row[6:] else read(*row[2:6]), key):
                yield Graded(item, rater_id, result)


def _column(prefix: str, field: str) -> F | Cast:
    """JSON comes as text, so that a final is parsed once, and a labelling that equals it not at all."""
    return Cast(prefix + field, TextField()) if field in ("answers", "steps") else F(prefix + field)
