from django import template

from annotate.kinds import work_of
from annotate.models import Flag, Submission, WorkItem
from projects.models import User

register = template.Library()


@register.simple_tag
def flag_reasons() -> list[tuple[str, str]]:
    return [(reason.value, str(reason.label)) for reason in Flag.Reason]


@register.filter
def is_qualifying(item: WorkItem | str, user: User) -> bool:
    """Whether the user was given the item in a qualifying round. A page may have no item."""
    if not isinstance(item, WorkItem) or item.gold != WorkItem.Gold.QUALIFYING:
        return False
    return item.assignments.filter(rater__user=user, gold=item.gold).exists()


@register.filter
def review_url(item: WorkItem) -> str:
    return work_of(item.kind).review_url(item)


@register.filter
def submission_url(submission: Submission) -> str:
    return work_of(submission.item.kind).submission_url(submission)
