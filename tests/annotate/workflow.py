"""Shared by the tests of the queue and of review."""

from datetime import timedelta

from django.utils import timezone

from annotate import queue_settings, states
from annotate.models import Assignment
from tests.study import make_plan, make_run, make_task


def planned_runs(project, count, steps=2):
    task = make_task(project)
    make_plan(task)
    return [make_run(task, steps) for _ in range(count)]


def configure(lead, **changes):
    queue = states.find_queue(lead.project, "labelling", "subgoals")
    queue_settings.configure(member=lead, queue=queue, changes=changes)
    return queue


def let_holds_end():
    Assignment.objects.filter(ends_at__isnull=False).update(ends_at=timezone.now() - timedelta(seconds=1))


def item_of(run):
    return run.items.get(protocol_name="subgoals")
