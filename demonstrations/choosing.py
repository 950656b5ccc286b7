"""Which of a task's demonstrations is exported and scored against."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q, QuerySet

from annotate import review, states, submissions
from annotate.models import WorkItem
from demonstrations.models import Demonstration
from projects.models import Member, Project
from projects.refusals import Refused
from trajectories.models import Task

# What raters have not replaced, and the final ones: an edit does not overrule a review.
STANDS = Q(submission__replaced_by__isnull=True, submission__settled=False) | Q(submission__final_of__isnull=False)


@dataclass(frozen=True)
class Choice:
    demonstrations: dict[int, Demonstration]  # By the task's primary key.
    undecided: list[Task]  # These have several, and none is final.


def stored(project: Project) -> QuerySet[Demonstration]:
    found = Demonstration.objects.filter(task__project=project)
    return found.select_related("task", "submission__item", "submission__rater")


def standing(project: Project) -> QuerySet[Demonstration]:
    return stored(project).filter(STANDS)


def chosen(project: Project) -> Choice:
    by_task: dict[Task, list[Demonstration]] = defaultdict(list)
    for demonstration in standing(project).filter(task__excluded=False).order_by("task__domain", "task__key", "pk"):
        by_task[demonstration.task].append(demonstration)
    picks = {task: pick(rivals) for task, rivals in by_task.items()}
    return Choice(
        demonstrations={task.pk: picked for task, picked in picks.items() if picked},
        undecided=[task for task, picked in picks.items() if not picked],
    )


def pick(rivals: Sequence[Demonstration]) -> Demonstration | None:
    """Of one task's standing demonstrations: the final one, else the only one."""
    return next((rival for rival in rivals if rival.is_final), rivals[0] if len(rivals) == 1 else None)


def would_unseat(task: Task, *, replacing: int | None) -> bool:
    """Whether one more demonstration takes the task out of the export until review, and nobody asked for it."""
    item = task.items.filter(kind=WorkItem.Kind.DEMONSTRATION).first()
    if item and states.queue_of(item).wanted(item.draw) > 1:
        return False
    rivals = list(standing(task.project).filter(task=task)[:2])
    return len(rivals) == 1 and not rivals[0].is_final and rivals[0].pk != replacing and not task.excluded


@transaction.atomic
def make_final(*, member: Member, demonstration: Demonstration, seen: str) -> None:
    submissions.lock(demonstration.submission.item)
    if not standing(member.project).filter(pk=demonstration.pk).exists():
        raise Refused("That demonstration has been edited since. Look at the new one first.")
    review.accept(member=member, submission=demonstration.submission, seen=seen)
