"""Which run a member labels next."""

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotate import protocols
from annotate.models import Draft, WorkItem
from projects.models import Member
from subgoals.models import Plan
from trajectories.models import Run


def next_run(member: Member) -> Run | None:
    """Their unfinished draft; else the run with the fewest labellings, task by task so that a plan is read once."""
    drafts = Draft.objects.filter(rater__project=member.project, rater__user=member.user, closed=False, revision__gt=0)
    draft = drafts.filter(item__protocol_name=protocols.SUBGOALS).order_by("saved_at").last()
    if draft:
        return draft.item.run
    runs = _not_done(member).filter(_has_plan()).annotate(count=Count("labellings"))
    return runs.order_by("count", "task_id", "slug").first()


def runs_without_plan(member: Member) -> QuerySet[Run]:
    return _not_done(member).exclude(_has_plan()).order_by("task_id")


def _has_plan() -> Exists:
    return Exists(Plan.objects.filter(task=OuterRef("task")))


def _not_done(member: Member) -> QuerySet[Run]:
    items = WorkItem.objects.filter(run=OuterRef("pk"), protocol_name=protocols.SUBGOALS)
    done = items.filter(Q(final__isnull=False) | Q(submissions__rater__user=member.user))
    return member.project.runs.filter(step_count__gt=0).exclude(Exists(done))
