"""Demonstrations as a kind of work."""

from django.urls import reverse

from annotate.kinds import Work

DEMONSTRATIONS = Work(
    work_url=lambda item: reverse("demonstration-new", args=[item.project.name, item.task_id]),
    review_url=lambda item: reverse("review-demonstration", args=[item.project.name, item.pk]),
    submission_url=lambda submission: reverse("demonstration-show", args=[submission.item.project.name, submission.pk]),
    differences=lambda submissions: 1,
)
