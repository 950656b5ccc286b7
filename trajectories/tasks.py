"""Writing and editing tasks."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import IntegrityError, transaction

from projects.models import Project
from projects.refusals import Refused
from trajectories.models import Task


@dataclass(frozen=True)
class TaskDetails:
    instruction: str
    apps: Sequence[str] = ()
    category: str = ""
    domain: str = ""
    key: str = ""  # Empty keeps the task's id, or makes one up.


def write_task(*, project: Project, details: TaskDetails) -> Task:
    task = Task(project=project, domain=details.domain, key=details.key or str(uuid.uuid4()))
    return _store(task, details)


@transaction.atomic
def edit_task(*, task: Task, details: TaskDetails) -> Task:
    """The original JSON stays as it was imported. A placeholder stays one, so that its runs can join its file."""
    task = Task.objects.select_for_update().get(pk=task.pk)
    if may_rename(task):
        task.domain, task.key = details.domain, details.key or task.key
    if task.original is not None and details.instruction != task.instruction:
        # These runs were given the file's wording, and are still to be judged by it.
        task.runs.filter(instruction="").update(instruction=task.instruction)
    return _store(task, details)


def may_rename(task: Task) -> bool:
    """Files and logs find a task by domain and id, so importing them again would bring the old name back."""
    return task.original is None and not task.runs.exists()


def known_wording(task: Task) -> str:
    """The instruction, or else that of a run. The random slug picks the run, so that it points at no agent."""
    worded = task.runs.exclude(instruction="").order_by("slug").values_list("instruction", flat=True)
    return task.instruction or worded.first() or ""


def _store(task: Task, details: TaskDetails) -> Task:
    if not details.instruction.strip():
        raise Refused("A task needs an instruction.")
    task.instruction, task.apps, task.category = details.instruction, list(details.apps), details.category
    try:
        with transaction.atomic():
            task.save()
    except IntegrityError:
        raise Refused(f"The project already has the task {task}. Choose another id, or leave it empty.") from None
    return task
