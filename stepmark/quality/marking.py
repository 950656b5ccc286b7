"""What a lead decides about gold. Each decision goes in the history."""

import random
from collections.abc import Collection

from django.db import transaction

from annotate import gold, history, submissions
from annotate.models import Event, Queue, Rater, WorkItem, new_seed
from projects.models import Member
from projects.refusals import Refused

_BECAME = {
    WorkItem.Gold.HIDDEN.value: "marked as hidden gold",
    WorkItem.Gold.QUALIFYING.value: "put in the qualifying round",
    "": "no longer gold",
}


@transaction.atomic
def mark(*, member: Member, queue: Queue, items: Collection[int], use: str, seed: int | None = None) -> str:
    """`use` is a `WorkItem.Gold`, or empty to unmark. Returns what was done, in words."""
    chosen = list(gold.finals(queue).filter(pk__in=items).order_by("pk"))
    if len(chosen) < len(set(items)):
        raise Refused("A run that you chose has no final labelling. Reload, and choose again.")
    changed = []
    for item in chosen:
        submissions.lock(item)
        if use and (item.hindrance or not item.final_id):
            raise Refused(f"A run that you chose cannot be gold. {item.hindrance or 'Its final was withdrawn'}.")
        if item.gold != use:
            item.gold = use
            item.save(update_fields=["gold"])
            changed.append(item.pk)
    text = f"{len(changed):,} {'run' if len(changed) == 1 else 'runs'} of {queue} {_BECAME[use]}."
    if changed:
        # On the project, since an item's own history is open to reviewers, who are given hidden gold too.
        _record(member, queue, text if seed is None else f"{text} Drawn at random.", items=changed, gold=use, seed=seed)
    return text


def draw(*, member: Member, queue: Queue, count: int, use: str) -> str:
    free = list(gold.finals(queue).filter(gold="", hindrance="").order_by("pk").values_list("pk", flat=True))
    if count > len(free):
        raise Refused(f"Only {len(free):,} more can be gold. Draw fewer, or have more runs reviewed first.")
    seed = new_seed()
    return mark(member=member, queue=queue, items=random.Random(seed).sample(free, count), use=use, seed=seed)


@transaction.atomic
def configure(*, member: Member, queue: Queue, gold_share: float, pass_mark: float) -> None:
    if (queue.gold_share, queue.pass_mark) != (gold_share, pass_mark):
        queue.gold_share, queue.pass_mark = gold_share, pass_mark
        queue.save(update_fields=["gold_share", "pass_mark"])
        text = f"In {queue}, hidden gold is {gold_share:.0%} of items and the pass mark is {pass_mark:.0%}."
        _record(member, queue, text, gold_share=gold_share, pass_mark=pass_mark)


@transaction.atomic
def admit(*, member: Member, queue: Queue, rater: Rater) -> None:
    if not queue.admitted.filter(pk=rater.pk).exists():
        queue.admitted.add(rater)
        _record(member, queue, f"{rater} was admitted to {queue}, whatever their mark.", admitted=rater.pk)


def _record(member: Member, queue: Queue, text: str, **detail: object) -> None:
    history.record(
        Event.Kind.CONFIGURED, member.project, by=member, text=text, own_work=False, queue=queue.pk, **detail
    )
