from django import template

from annotate.kinds import work_of
from annotate.models import Flag, Submission, WorkItem

register = template.Library()


@register.simple_tag
def flag_reasons() -> list[tuple[str, str]]:
    return [(reason.value, str(reason.label)) for reason in Flag.Reason]


@register.filter
def review_url(item: WorkItem) -> str:
    return work_of(item.kind).review_url(item)


@register.filter
def submission_url(submission: Submission) -> str:
    return work_of(submission.item.kind).submission_url(submission)
