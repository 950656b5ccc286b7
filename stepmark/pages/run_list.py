from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from projects import policy
from projects.access import member_view
from projects.models import Member
from stepmark.pages import filters
from stepmark.pages.listing import Filter, Option, list_rows
from stepmark.pages.states import runs_with_state, states_for


@member_view()
@require_safe
def runs(request: HttpRequest, member: Member) -> HttpResponse:
    sight = policy.sight(member)
    searched = ["instruction", "task__instruction", "task__key", "task__domain"]
    sorts = {"task": ["task__domain", "task__key"], "steps": ["step_count"]}
    if sight.agent:
        searched.append("agent__name")
        sorts["agent"] = ["agent__name"]
    if sight.score:
        sorts["score"] = ["score"]
    if sight.agent and sight.score:
        searched.append("key")  # A dataset's own name for a run may tell either.
    states = [Option(state.value, state.label, Q(state=state.value)) for state in states_for(member)]
    listing = list_rows(
        request,
        runs_with_state(member).select_related("task", "agent").defer("task__original", "remarks"),
        searched=searched,
        filters=[
            filters.by_domain(member, "task__domain"),
            *filters.by_agent_and_score(member),
            Filter("state", "Any state", states),
        ],
        sorts=sorts,
        last=["task__domain", "task__key", *(["agent__name", "trial"] if sight.agent else ["slug"])],
    )
    return render(request, "pages/runs.html", {"listing": listing})
