"""The screen on which a second person approves a plan, or sends it back."""

from typing import Annotated, Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from pydantic import BaseModel, Field

from annotate import queue_views, review, review_drafts
from annotate.api import draft_state
from annotate.models import Draft, Event, WorkItem
from projects import limits
from projects.access import member_view
from projects.models import Member, Role
from projects.refusals import Refused
from subgoals import plan_approval, plan_diff, plan_editing, plan_views, plans
from trajectories.tasks import known_wording


class Marks(BaseModel):
    same: Annotated[list[str], Field(max_length=limits.SUBGOALS_IN_PLAN)] = []  # Keys of subgoals that mean the same.


@member_view(Role.REVIEWER)
@require_safe
@never_cache
def screen(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    item = queue_views.find_item(member, pk, kind=WorkItem.Kind.PLAN)
    task, name = item.subject_task, member.project.name
    plan, approved = plans.current_plan(task), plans.approved_plan(task)
    if plan is None or plan == approved:
        messages.info(request, "No version of this plan is waiting for approval.")
        return redirect("task", name, task.pk)
    try:
        standing = review.show(member, item)
    except Refused as refusal:
        return queue_views.not_given(request, refusal)
    draft = review_drafts.open_review(member=member, item=item, content=Marks().model_dump(), plan_version=plan.version)
    sent_back = item.events.filter(kind=Event.Kind.SENT_BACK, submission__plan__version__gte=plan.version - 1)
    context = {
        "task": task,
        "wording": known_wording(task),
        "plan": plan,
        "approved": approved,
        "lines": plan_diff.lines(plan, approved),
        "standing": standing,
        "asked": sent_back.select_related("user", "submission__plan").order_by("pk").last(),
        "comment_characters": limits.TEXT_CHARACTERS,
        "page": {
            "saving": {"url": reverse("review-plan-draft", args=[name, draft.pk]), "draft": draft_state(draft)},
            "forecastUrl": reverse("plan-forecast", args=[name, task.pk]),
            "subgoals": plan_editing.shown_plan(member, plan)["subgoals"],
        },
    }
    return render(request, "subgoals/plan_review.html", context | plan_views.runs_beside(member, task))


class PlanReviewView(review_drafts.ReviewDraftView):
    kind = WorkItem.Kind.PLAN

    def clean_content(self, draft: Draft, content: dict[str, Any]) -> dict[str, Any]:
        return Marks.model_validate(content).model_dump()

    def decide(self, draft: Draft, content: dict[str, Any], decision: review_drafts.Decision) -> None:
        plan = draft.item.subject_task.plans.get(version=draft.plan_version or 0)
        if plan != plans.current_plan(plan.task):
            raise Refused("The plan has a newer version. Reload to see it.")
        plan_approval.approve(member=self.member, plan=plan, seen=decision.seen, same=content["same"])
