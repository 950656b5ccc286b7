"""Demonstrations as a kind of work."""

from collections.abc import Sequence

from django.urls import reverse

from annotate.kinds import Work
from annotate.models import Submission
from demonstrations.comparison import compare


def _differences(submissions: Sequence[Submission]) -> int:
    """Between the first and the one that is furthest from it."""
    first, *others = (submission.demonstration for submission in submissions)
    return max((compare(first.texts, first.cuts, one.texts, one.cuts).differences for one in others), default=0)


DEMONSTRATIONS = Work(
    work_url=lambda item: reverse("demonstration-new", args=[item.project.name, item.task_id], query={"from": "queue"}),
    review_url=lambda item: reverse("review-demonstration", args=[item.project.name, item.pk]),
    submission_url=lambda submission: reverse("demonstration-show", args=[submission.item.project.name, submission.pk]),
    differences=_differences,
)
