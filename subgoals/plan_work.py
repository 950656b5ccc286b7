"""Plans as a kind of work."""

from django.urls import reverse

from annotate.kinds import Work

PLANS = Work(
    work_url=lambda item: reverse("plan", args=[item.project.name, item.task_id]),
    review_url=lambda item: reverse("review-plan", args=[item.project.name, item.pk]),
    submission_url=lambda submission: reverse("task", args=[submission.item.project.name, submission.item.task_id]),
    differences=lambda submissions: 0,
)
