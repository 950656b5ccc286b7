"""Saving the task form so that it neither makes a task twice nor overwrites what its writer never saw."""

import hashlib
import json
from dataclasses import replace

from django.db import transaction

from projects.models import Project
from trajectories import tasks
from trajectories.models import Task


class Clash(Exception):
    """Nothing was saved, because of this stored task."""

    def __init__(self, task: Task) -> None:
        self.task = task


def mark(task: Task) -> str:
    """Changes with all that the form edits."""
    return hashlib.sha256(json.dumps([*_said(task), task.key]).encode()).hexdigest()


@transaction.atomic
def write_once(*, project: Project, details: tasks.TaskDetails, made_up_key: str) -> Task:
    """`made_up_key` came with the form, so a form that is sent again finds the task that it made."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    written = project.tasks.filter(original__isnull=True, instruction=details.instruction).order_by("pk")
    if same := next((task for task in written if _says(task, details)), None):
        return same
    if not details.key and (earlier := project.tasks.filter(key=made_up_key).first()):
        raise Clash(earlier)
    return tasks.write_task(project=project, details=replace(details, key=details.key or made_up_key))


@transaction.atomic
def edit_seen(*, task: Task, details: tasks.TaskDetails, seen: str) -> None:
    """`seen` is the task's `mark` when the form was opened."""
    task = Task.objects.select_for_update().get(pk=task.pk)
    if seen != mark(task) and not _says(task, details):
        raise Clash(task)
    tasks.edit_task(task=task, details=details)


def _said(task: Task | tasks.TaskDetails) -> list[object]:
    return [task.instruction, list(task.apps), task.category, task.domain]


def _says(task: Task, details: tasks.TaskDetails) -> bool:
    return _said(task) == _said(details) and details.key in ("", task.key)
