"""Storing labellings, and the one way in which pages read them."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from annotate import submissions
from annotate.labels import StepLabel
from annotate.models import Labelling, Protocol, Rater
from projects import policy
from projects.models import Member, Project
from projects.refusals import Refused
from trajectories.models import Run


@transaction.atomic
def submit_labelling(
    *,
    run: Run,
    protocol: Protocol,
    rater: Rater,
    steps: Iterable[StepLabel],
    plan_version: int | None = None,
    answers: dict[str, Any] | None = None,
    assisted: bool = False,
    settled: bool = False,
) -> Labelling:
    """Stores a labelling, as a correction if the rater has labelled the run before."""
    labels = sorted(steps, key=lambda label: label.index)
    if len({label.index for label in labels}) < len(labels):
        raise Refused("A step is labelled twice.")
    if labels and run.step_count and labels[-1].index > run.step_count:
        raise Refused(f"Step {labels[-1].index} is labelled, but the run has {run.step_count} steps.")
    item = submissions.run_item(run, protocol.name)
    submissions.lock(item)
    earlier = item.submissions.filter(rater=rater, settled=settled, replaced_by__isnull=True).first()
    return Labelling.objects.create(
        submission=submissions.submit(item=item, rater=rater, replaces=earlier, assisted=assisted, settled=settled),
        run=run,
        protocol=protocol,
        plan_version=plan_version,
        answers=answers or {},
        steps=[label.as_json() for label in labels],
    )


def standing(project: Project) -> QuerySet[Labelling]:
    """Each rater's latest labelling, and the final ones. For reports and exports, which are not blind."""
    counts = Q(submission__replaced_by__isnull=True) | Q(submission__final_of__isnull=False)
    return Labelling.objects.filter(counts, run__project=project)


def visible(member: Member, run: Run) -> QuerySet[Labelling]:
    """The run's labellings that the member may open. Showing one's answers calls for `submissions.note_shown`."""
    labellings = run.labellings.select_related("submission__rater", "submission__item", "protocol").order_by("pk")
    own = Q(submission__rater__user=member.user)
    if policy.sight(member).answers:
        return labellings
    # Submitting under one protocol does not open the answers under another.
    return labellings.filter(submission__item__in=run.labellings.filter(own).values("submission__item"))
