"""Demonstrations to and from OSWorld-Human's "human-ground-truth" value."""

from typing import Any

from django.db import transaction

from annotate import review, submissions
from annotate.models import Rater, WorkItem
from demonstrations import alignment, defects, groups
from demonstrations.models import Demonstration
from trajectories.models import Task


def import_published(*, task: Task, published: dict[str, Any], rater: Rater) -> Demonstration | None:
    """Stores it, defects and all. None if the task holds this very JSON already, even under a later edit."""
    rows = alignment.align(published)
    with transaction.atomic():
        item = submissions.task_item(task, WorkItem.Kind.DEMONSTRATION)
        submissions.lock(item)
        imported = task.demonstrations.filter(published__isnull=False)
        if published in imported.values_list("published", flat=True):
            return None
        earlier = imported.filter(submission__rater=rater, submission__replaced_by__isnull=True).order_by("pk").last()
        stored = Demonstration.objects.create(
            submission=submissions.submit(item=item, rater=rater, replaces=earlier.submission if earlier else None),
            task=task,
            actions=[{"text": text, "step": None} for text in published["single-action"]],
            cuts=alignment.cuts_of(rows),
            published=published,
            defects=defects.of_published(published, rows),
        )
        review.receive(stored.submission, needs_review=bool(stored.defects))
        return stored


def as_published(demonstration: Demonstration) -> dict[str, Any]:
    """An imported one as it came. Any other has its grouped list made from the cuts, so the lists agree."""
    if demonstration.published is not None:
        # PostgreSQL sorts keys, and the published files have the single list first.
        return {"single-action": None, "grouped-action": None, **demonstration.published}
    texts = [action["text"] for action in demonstration.actions]
    return {"single-action": texts, "grouped-action": groups.grouped(texts, demonstration.cuts)}
