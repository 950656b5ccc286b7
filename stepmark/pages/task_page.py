import json
from collections import Counter
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from annotate import labellings
from projects import policy
from projects.access import member_view
from projects.models import Member
from stepmark.pages.states import runs_with_state
from subgoals import plan_editing
from subgoals.models import Plan
from trajectories.models import Task
from trajectories.tasks import known_wording


@member_view()
@require_safe
def task(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    task = get_object_or_404(member.project.tasks, pk=pk)
    plans = list(task.plans.select_related("submission__rater").prefetch_related("subgoals").order_by("-version"))
    order = ["agent__name", "trial"] if policy.sight(member).agent else ["slug"]
    context = {
        "task": task,
        "wording": known_wording(task),
        "source": _source(task),
        "original": _original(member, task),
        "versions": _versions(member, task, plans),
        "may_plan": plan_editing.may_write(member, plans[0] if plans else None),
        "runs": runs_with_state(member).filter(task=task).select_related("agent").order_by(*order),
    }
    return render(request, "pages/task.html", context)


def _versions(member: Member, task: Task, plans: list[Plan]) -> list[dict[str, Any]]:
    counted = labellings.standing(member.project).filter(run__task=task)
    if not policy.sight(member).answers:
        counted = counted.filter(submission__rater__user=member.user)
    counts = Counter(counted.values_list("plan_version", flat=True))
    return [
        plan_editing.shown_plan(member, plan)
        | {"labellings": counts[plan.version], "saved": plan.submission.created_at}
        for plan in plans
    ]


def _source(task: Task) -> str:
    source = (task.original or {}).get("source")
    return "\n".join(one for one in (source if isinstance(source, list) else [source]) if isinstance(one, str))


def _original(member: Member, task: Task) -> str:
    if task.original is None:
        return ""
    # OSWorld marks an impossible task in its evaluator, and raters are asked that very question.
    hidden = () if policy.sight(member).answers else ("evaluator",)
    shown = {name: value for name, value in task.original.items() if name not in hidden}
    return json.dumps(shown, indent=2, ensure_ascii=False)
