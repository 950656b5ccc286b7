"""Plans as a kind of work."""

from django.urls import reverse

from annotate.kinds import Work
from subgoals import plan_approval

PLANS = Work(
    work_url=lambda item: reverse("plan", args=[item.project.name, item.task_id], query={"from": "queue"}),
    review_url=lambda item: reverse("review-plan", args=[item.project.name, item.pk]),
    submission_url=lambda submission: reverse("task", args=[submission.item.project.name, submission.item.task_id]),
    differences=lambda submissions: 0,
    on_final=plan_approval.on_final,
)
