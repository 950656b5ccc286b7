from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from demonstrations.models import Demonstration
from projects import policy
from projects.access import member_view
from projects.models import Member
from stepmark.pages.states import State, runs_with_state, states_for

DRAFTS_SHOWN = 5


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
        "to_label": runs.filter(state=State.UNLABELLED, step_count__gt=0).count(),
        "bands": _bands(states_for(member), counts),
        "drafts": runs.filter(state=State.DRAFT).select_related("task").order_by("task", "slug")[:DRAFTS_SHOWN],
    }
    return render(request, "pages/home.html", context)


def _holdings(member: Member) -> dict[str, int | None]:
    project = member.project
    demonstrations = Demonstration.objects.filter(task__project=project)
    return {
        **project.runs.aggregate(runs=Count("pk"), steps=Sum("step_count", default=0)),
        **project.tasks.aggregate(tasks=Count("pk"), placeholders=Count("pk", filter=Q(placeholder=True))),
        "unplanned": project.tasks.filter(plans__isnull=True).count(),
        "planned": project.tasks.filter(plans__isnull=False).values("pk").distinct().count(),
        "demonstrated": demonstrations.values("task").distinct().count(),
        "agents": project.agents.count() if policy.sight(member).agent else None,
    }


def _bands(states: list[State], counts: Counter[str]) -> list[Band]:
    bands, start = [], 0.0
    for state in states:
        width = 100 * counts[state] / (counts.total() or 1)
        bands.append(Band(state, counts[state], start, width))
        start += width
    return bands
