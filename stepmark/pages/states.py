"""How far each run's labelling has got, as far as a member may know."""

from typing import Any

from django.db import models
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Value, When

from annotate.models import Assignment, Draft, Submission, WorkItem, by_people
from annotate.protocols import SUBGOALS
from projects import policy
from projects.models import Member
from subgoals import plans
from subgoals.models import Plan


class State(models.TextChoices):
    FINAL = "final", "Final"
    SUBMITTED = "submitted", "Submitted"
    AWAITING_REVIEW = "awaiting-review", "Awaiting review"
    NEEDS_RATER = "needs-rater", "Awaiting a rater"
    RETURNED = "returned", "Back with you"
    DRAFT = "draft", "Your draft"
    UNLABELLED = "unlabelled", "Not labelled"
    UNAPPROVED = "unapproved", "Plan not approved"
    NO_PLAN = "no-plan", "No plan"
    NO_STEPS = "no-steps", "No steps"
    EXCLUDED = "excluded", "Excluded"


LABELLED = [State.FINAL, State.SUBMITTED, State.AWAITING_REVIEW]
TO_LABEL = [State.NEEDS_RATER, State.RETURNED, State.DRAFT, State.UNLABELLED]


def states_for(member: Member) -> list[State]:
    """Whether others agreed on a run is a hint at their answers, so a blind member's states are of their own work."""
    of_everyone = [State.FINAL, State.AWAITING_REVIEW, State.NEEDS_RATER]
    hidden = [State.SUBMITTED] if policy.sight(member).answers else of_everyone
    return [state for state in State if state not in hidden]


def runs_with_state(member: Member) -> QuerySet[Any]:
    """The project's runs, each with a `state` under the subgoal protocol. The first test that holds gives it."""
    of_run, own = Q(item__run=OuterRef("pk"), item__protocol_name=SUBGOALS), Q(rater__user=member.user)
    item = WorkItem.objects.filter(run=OuterRef("pk"), protocol_name=SUBGOALS)
    tests: dict[State, Q | Exists] = {
        State.EXCLUDED: Q(task__excluded=True),
        State.RETURNED: Exists(Assignment.objects.filter(of_run, own, state=Assignment.State.RETURNED)),
        # Opening the labelling screen starts a draft, which is nobody's work until a key is saved.
        State.DRAFT: Exists(Draft.objects.filter(of_run, own, closed=False, reviewing=False, revision__gt=0)),
    }
    if policy.sight(member).answers:
        tests[State.FINAL] = Exists(item.filter(final__isnull=False))
        tests[State.AWAITING_REVIEW] = Exists(item.filter(state=WorkItem.State.IN_REVIEW))
        tests[State.NEEDS_RATER] = Exists(Submission.objects.filter(of_run, by_people(), settled=False))
    else:
        tests[State.SUBMITTED] = Exists(Submission.objects.filter(of_run, own))
    tests[State.NO_STEPS] = Q(step_count=0)
    tests[State.UNLABELLED] = Exists(plans.ready(member.project).filter(task=OuterRef("task")))
    tests[State.UNAPPROVED] = Exists(Plan.objects.filter(task=OuterRef("task")))
    cases = [When(test, then=Value(state.value)) for state, test in tests.items()]
    return member.project.runs.annotate(state=Case(*cases, default=Value(State.NO_PLAN.value)))
