"""How far each run's labelling has got, as far as a member may know."""

from typing import Any

from django.db import models
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Value, When

from annotate.models import Draft, Rater, Submission, WorkItem
from annotate.protocols import SUBGOALS
from projects import policy
from projects.models import Member
from subgoals.models import Plan


class State(models.TextChoices):
    FINAL = "final", "Final"
    SUBMITTED = "submitted", "Submitted"
    AWAITING_REVIEW = "awaiting-review", "Awaiting review"
    DRAFT = "draft", "Your draft"
    UNLABELLED = "unlabelled", "Not labelled"
    NO_PLAN = "no-plan", "No plan"


LABELLED = [State.FINAL, State.SUBMITTED, State.AWAITING_REVIEW]


def states_for(member: Member) -> list[State]:
    """Whether others agreed on a run is a hint at their answers, so a blind member's states are of their own work."""
    hidden = () if policy.sight(member).answers else (State.FINAL, State.AWAITING_REVIEW)
    return [state for state in State if state not in hidden]


def runs_with_state(member: Member) -> QuerySet[Any]:
    """The project's runs, each with a `state`. Submitted and final are those that the report can read."""
    of_run = Q(item__run=OuterRef("pk"), item__protocol_name=SUBGOALS)
    submitted = Submission.objects.filter(of_run)
    # Opening the labelling screen starts a draft, which is nobody's work until a key is saved.
    drafts = Draft.objects.filter(of_run, rater__user=member.user, closed=False, reviewing=False, revision__gt=0)
    tests = {State.DRAFT: Exists(drafts)}
    if policy.sight(member).answers:
        by_people = submitted.filter(rater__kind=Rater.Kind.PERSON, replaced_by__isnull=True)
        only_one = by_people.values("item").annotate(count=models.Count("pk")).filter(count=1)
        settled = WorkItem.objects.filter(run=OuterRef("pk"), protocol_name=SUBGOALS, final__isnull=False)
        tests[State.FINAL] = Exists(settled)
        tests[State.SUBMITTED] = Exists(only_one)
        tests[State.AWAITING_REVIEW] = Exists(submitted)
    else:
        tests[State.SUBMITTED] = Exists(submitted.filter(rater__user=member.user))
    tests[State.UNLABELLED] = Exists(Plan.objects.filter(task=OuterRef("task")))
    cases = [When(test, then=Value(state.value)) for state, test in tests.items()]
    return member.project.runs.annotate(state=Case(*cases, default=Value(State.NO_PLAN.value)))
