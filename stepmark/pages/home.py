from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from annotate import review
from annotate.models import Assignment, Flag, WorkItem
from demonstrations.models import Demonstration
from projects import policy
from projects.access import member_view
from projects.models import Member
from stepmark.pages.states import LABELLED, State, runs_with_state, states_for

DRAFTS_SHOWN = 5
ALWAYS_SHOWN = [*LABELLED, State.UNLABELLED]


@dataclass(frozen=True)
class Band:
    """One state's stretch of the progress bar, in percent."""

    state: State
    count: int
    start: float
    width: float


@member_view()
@require_safe
def home(request: HttpRequest, member: Member) -> HttpResponse:
    runs = runs_with_state(member)
    counts = Counter(runs.values_list("state", flat=True))
    context = {
        "holds": _holdings(member),
        "counts": {state.name.lower(): counts[state] for state in State},
        "waiting": _waiting(member),
        "bands": _bands(states_for(member), counts),
        "drafts": runs.filter(state=State.DRAFT).select_related("task").order_by("task", "slug")[:DRAFTS_SHOWN],
    }
    return render(request, "pages/home.html", context)


def _holdings(member: Member) -> dict[str, int | None]:
    """Excluded tasks are counted apart."""
    project = member.project
    tasks = project.tasks.filter(excluded=False)
    return {
        **project.runs.filter(task__in=tasks).aggregate(runs=Count("pk"), steps=Sum("step_count", default=0)),
        **tasks.aggregate(tasks=Count("pk"), placeholders=Count("pk", filter=Q(placeholder=True))),
        "excluded": project.tasks.filter(excluded=True).count(),
        "unplanned": tasks.filter(plans__isnull=True).count(),
        "planned": tasks.filter(plans__isnull=False).values("pk").distinct().count(),
        "demonstrated": Demonstration.objects.filter(task__in=tasks).values("task").distinct().count(),
        "agents": project.agents.count() if policy.sight(member).agent else None,
    }


def _waiting(member: Member) -> dict[str, object]:
    """What waits for this member. The queue's length is left out: it would tell a blind member of others' work."""
    project, is_plan = member.project, Q(kind=WorkItem.Kind.PLAN)
    returned = project.items.filter(assignments__rater__user=member.user, assignments__state=Assignment.State.RETURNED)
    waiting: dict[str, object] = {
        "returned": returned.filter(Q(task__excluded=False) | Q(run__task__excluded=False)).count()
    }
    if member.reviews:
        theirs = review.waiting_for(member)
        waiting |= theirs.aggregate(plans=Count("pk", filter=is_plan), others=Count("pk", filter=~is_plan))
        waiting["own_plans"] = review.waiting(project).filter(is_plan).exclude(pk__in=theirs.values("pk")).count()
    if member.leads:
        waiting["flags"] = Flag.objects.filter(item__project=project, resolved_at__isnull=True).count()
        waiting["alone"] = project.members.count() == 1
    return waiting


def _bands(states: list[State], counts: Counter[str]) -> list[Band]:
    bands, start = [], 0.0
    for state in filter(lambda state: counts[state] or state in ALWAYS_SHOWN, states):
        width = 100 * counts[state] / (counts.total() or 1)
        bands.append(Band(state, counts[state], start, width))
        start += width
    return bands
