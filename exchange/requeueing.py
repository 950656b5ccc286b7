"""Returns a run to its raters when its log has grown past their labels."""

from annotate import assignments, review, submissions
from trajectories.models import Run


def return_to_queue(run: Run, step_count: int) -> bool:
    """Returns whether the run had labels. Call it inside `Writer.exclusive`."""
    items = list(run.items.filter(pk__in=run.labellings.values("submission__item")).order_by("pk"))
    for item in items:
        submissions.lock(item)
        review.withdraw_final(item, text=f"The run has grown from {run.step_count} to {step_count} steps.")
        for submission in submissions.standing(item):
            assignments.hand_back(item, submission.rater)
    return bool(items)
