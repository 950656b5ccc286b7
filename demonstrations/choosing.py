"""Which of a task's demonstrations is exported and scored against."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q, QuerySet

from annotate import review, submissions
from demonstrations.models import Demonstration
from projects.models import Project
from projects.refusals import Refused
from trajectories.models import Task


@dataclass(frozen=True)
class Choice:
    demonstrations: dict[int, Demonstration]  # By the task's primary key.
    undecided: list[Task]  # These have several, and none is final.


def standing(project: Project) -> QuerySet[Demonstration]:
    """Those that nothing has replaced, and the final ones: an edit does not overrule a review."""
    counts = Q(submission__replaced_by__isnull=True) | Q(submission__final_of__isnull=False)
    return Demonstration.objects.filter(counts, task__project=project).select_related(
        "task", "submission__item", "submission__rater"
    )


def chosen(project: Project) -> Choice:
    by_task: dict[Task, list[Demonstration]] = defaultdict(list)
    for demonstration in standing(project).order_by("task__domain", "task__key", "pk"):
        by_task[demonstration.task].append(demonstration)
    picks = {task: pick(rivals) for task, rivals in by_task.items()}
    return Choice(
        demonstrations={task.pk: picked for task, picked in picks.items() if picked},
        undecided=[task for task, picked in picks.items() if not picked],
    )


def pick(rivals: Sequence[Demonstration]) -> Demonstration | None:
    """Of one task's standing demonstrations: the final one, else the only one."""
    return next((rival for rival in rivals if rival.is_final), rivals[0] if len(rivals) == 1 else None)


@transaction.atomic
def make_final(demonstration: Demonstration) -> None:
    submissions.lock(demonstration.submission.item)
    if not standing(demonstration.task.project).filter(pk=demonstration.pk).exists():
        raise Refused("That demonstration has been edited since. Look at the new one first.")
    review.make_final(demonstration.submission)
