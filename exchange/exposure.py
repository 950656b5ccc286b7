"""An export shows its reader everyone's answers, so their later work on those items is assisted."""

from collections.abc import Sequence

from annotate.models import Exposure, Submission

_BATCH = 500


def note_exported(user_id: int, submission_ids: Sequence[int]) -> None:
    """`submissions.note_shown` in bulk."""
    for start in range(0, len(submission_ids), _BATCH):
        batch = Submission.objects.filter(pk__in=submission_ids[start : start + _BATCH])
        others = [pk for pk, author in batch.values_list("pk", "rater__user") if author != user_id]
        Exposure.objects.bulk_create(
            (Exposure(user_id=user_id, submission_id=pk) for pk in others), ignore_conflicts=True
        )
