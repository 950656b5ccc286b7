from dataclasses import replace
from typing import Any

from django.db.models import Exists, F, Func, IntegerField, OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from projects.access import member_view
from projects.models import Member
from stepmark.pages import filters
from stepmark.pages.listing import Filter, Option, list_rows
from stepmark.pages.states import LABELLED, TO_LABEL, runs_with_state
from subgoals.models import Plan, Subgoal
from trajectories.models import Run, Task

_INCLUDED = Q(excluded=False)
_PLANNED = Q(subgoal_count__isnull=False)
STATES = [
    Option("no-plan", "No plan", _INCLUDED & Q(subgoal_count__isnull=True)),
    Option("unapproved", "Plan not approved", _INCLUDED & Q(unapproved=True)),
    Option("planned", "Has a plan", _INCLUDED & _PLANNED),
    Option("to-label", "Runs left to label", Q(to_label=True)),
    Option("labelled", "All runs labelled", Q(run_count__gt=0, labelled_count=F("run_count"))),
    Option("no-runs", "No runs", Q(run_count=0)),
    Option("no-file", "No task file", _INCLUDED & Q(placeholder=True)),
    Option("included", "Not excluded", _INCLUDED),
    Option("excluded", "Excluded", ~_INCLUDED),
]
SORTS = {
    "task": ["domain", "key"],
    "subgoals": ["subgoal_count"],
    "runs": ["run_count"],
    "labelled": ["labelled_count"],
}


@member_view()
@require_safe
def tasks(request: HttpRequest, member: Member) -> HttpResponse:
    listing = list_rows(
        request,
        _tasks_with_counts(member),
        searched=["instruction", "run_wording", "key", "domain", "category"],
        filters=[
            filters.by_domain(member, "domain"),
            *_by_runs(request, member),
            Filter("state", "Any state", STATES),
        ],
        sorts=SORTS,
        last=["domain", "key"],
    )
    return render(request, "pages/tasks.html", {"listing": listing})


def _tasks_with_counts(member: Member) -> QuerySet[Task]:
    runs = Run.objects.filter(task=OuterRef("pk"))
    stated = runs_with_state(member).filter(task=OuterRef("pk"))
    unapproved = Plan.objects.filter(
        task=OuterRef("pk"), submission__replaced_by__isnull=True, submission__final_of__isnull=True
    )
    approved_later = Plan.objects.filter(
        task=OuterRef("task"), version__gt=OuterRef("version"), submission__final_of__isnull=False
    )
    last_subgoal = Subgoal.objects.filter(plan__task=OuterRef("pk")).order_by("-plan__version", "-number")
    tasks = member.project.tasks.defer("original").alias(to_label=Exists(stated.filter(state__in=TO_LABEL)))
    return tasks.annotate(
        run_count=_count(runs),
        labelled_count=_count(stated.filter(state__in=LABELLED)),
        unapproved=Exists(unapproved.exclude(Exists(approved_later))),
        subgoal_count=Subquery(last_subgoal.values("number")[:1]),
        run_wording=Subquery(runs.exclude(instruction="").order_by("slug").values("instruction")[:1]),
    )


def _count(rows: QuerySet[Any]) -> Subquery:
    return Subquery(rows.values(count=Func("pk", function="COUNT", output_field=IntegerField())))


def _by_runs(request: HttpRequest, member: Member) -> list[Filter]:
    """Finds the tasks that have such a run. With both an agent and a score, one run has to have both."""
    on_runs = filters.by_agent_and_score(member)
    chosen = [option.test for one in on_runs if (option := one.choice(request))]
    has_run = Q(Exists(Run.objects.filter(*chosen, task=OuterRef("pk"))))
    return [replace(one, options=[replace(option, test=has_run) for option in one.options]) for one in on_runs]
