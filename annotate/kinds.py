"""What plans, demonstrations and labellings each supply to the one workflow. `settings.STEPMARK_WORK` names them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.conf import settings
from django.utils.module_loading import import_string

from annotate.models import Submission, WorkItem


@dataclass(frozen=True)
class Work:
    work_url: Callable[[WorkItem], str]  # The screen on which a rater does the item.
    review_url: Callable[[WorkItem], str]  # The one on which a reviewer decides it.
    submission_url: Callable[[Submission], str]
    differences: Callable[[Sequence[Submission]], int]  # At how many places two or more submissions differ.
    on_final: Callable[[Submission], None] = lambda submission: None  # Runs in the transaction that made it final.


def work_of(kind: str) -> Work:
    work: Work = import_string(settings.STEPMARK_WORK[kind])
    return work
