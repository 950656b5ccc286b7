from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from projects import limits
from projects.access import member_view
from projects.models import Member
from subgoals import plan_editing, plans
from trajectories.models import Task
from trajectories.replay import replay_steps
from trajectories.tasks import known_wording


@member_view()
@require_safe
@never_cache  # Going back after a save must not show the version before it.
def plan(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    task = get_object_or_404(member.project.tasks, pk=pk)
    current = plans.current_plan(task)
    plan_editing.require_writer(member, current)
    asked = _local_next(request)
    save_url = reverse("plan-save", args=[member.project.name, task.pk])
    editor = {
        "current": current and plan_editing.shown_plan(member, current),
        "apps": task.apps,
        "saveUrl": f"{save_url}?next" if asked else save_url,
        "next": asked or reverse("task", args=[member.project.name, task.pk]),
        "storageKey": f"stepmark.plan.{member.pk}.{task}",
        "limits": {"text": limits.TEXT_CHARACTERS, "app": limits.NAME_CHARACTERS},
    }
    context = {
        "task": task,
        "wording": known_wording(task),
        "editor": editor,
        "runs": task.runs.select_related("agent").order_by("slug"),
    }
    return render(request, "subgoals/plan.html", context | _preview(member, task, slug=None))


@member_view()
@require_safe
def preview(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    task = get_object_or_404(member.project.tasks, pk=pk)
    return render(request, "subgoals/plan_preview.html", _preview(member, task, request.GET.get("run")))


def _preview(member: Member, task: Task, slug: str | None) -> dict[str, Any]:
    """The run asked for, or else the first that has screenshots."""
    runs = task.runs.order_by("slug")
    run = (
        get_object_or_404(runs, slug=slug) if slug else runs.filter(steps__after__isnull=False).first() or runs.first()
    )
    return {"run": run, "steps": list(replay_steps(run.steps.all(), member.project).values()) if run else []}


def _local_next(request: HttpRequest) -> str:
    address = request.GET.get("next", "")
    return address if address.startswith("/") and url_has_allowed_host_and_scheme(address, allowed_hosts=None) else ""
