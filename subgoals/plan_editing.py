"""A member's edit of a plan: who may make it, what they may see, and saving it without losing anyone's work."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction

from annotate import submissions
from annotate.models import WorkItem
from projects import policy
from projects.models import Member
from subgoals import plans
from subgoals.models import Plan, Subgoal
from trajectories.models import Task


class Overtaken(Exception):
    """Nothing was saved: the plan has a newer version than the one that was edited."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan


def wrote(member: Member, plan: Plan) -> bool:
    return plan.submission.rater.user_id == member.user_id


def may_write(member: Member, current: Plan | None) -> bool:
    return member.reviews or current is None or wrote(member, current)


def require_writer(member: Member, current: Plan | None) -> None:
    if not may_write(member, current):
        raise PermissionDenied("Someone else wrote this task’s plan. Ask a reviewer or a lead to change it.")


def shown_plan(member: Member, plan: Plan) -> dict[str, Any]:
    """The plan as the member may see it. Raters are asked what is feasible, so `feasible` may be None."""
    flags = policy.sight(member).answers or wrote(member, plan)
    return {
        "version": plan.version,
        "author": str(plan.submission.rater),
        "subgoals": [
            {"key": one.key, "text": one.text, "app": one.app, "feasible": one.feasible if flags else None}
            for one in plan.subgoals.all()
        ],
    }


@transaction.atomic
def edit_plan(*, task: Task, member: Member, subgoals: Sequence[plans.NewSubgoal], base: int) -> Plan:
    """Saves an edit that began from version `base`, which is 0 where the task had no plan."""
    submissions.lock(submissions.task_item(task, WorkItem.Kind.PLAN))
    current = plans.current_plan(task)
    if current and current.version != base:
        if wrote(member, current) and plans.has_subgoals(current, subgoals):
            return current  # The same save again, after its answer was lost.
        raise Overtaken(current)
    require_writer(member, current)
    known = set(Subgoal.objects.filter(plan__task=task).values_list("key", flat=True))
    subgoals = [subgoal if subgoal.key in known else replace(subgoal, key="") for subgoal in subgoals]
    return plans.save_plan(task=task, rater=submissions.rater_of(member), subgoals=subgoals)
