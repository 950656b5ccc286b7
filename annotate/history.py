"""Writing the history."""

from typing import Any

from annotate.models import Event, Submission, WorkItem
from projects.models import Member, Project
from trajectories.models import Task


def record(
    kind: Event.Kind,
    subject: WorkItem | Submission | Task | Project,
    *,
    by: Member | None = None,
    text: str = "",
    own_work: bool = False,
    **detail: Any,
) -> Event:
    """`by` is None for what Stepmark did by a rule, or an import did."""
    event = Event(kind=kind, user=by.user if by else None, text=text, own_work=own_work, detail=detail)
    match subject:
        case Submission():
            event.submission, event.item, event.project_id = subject, subject.item, subject.item.project_id
        case WorkItem():
            event.item, event.project_id = subject, subject.project_id
        case Task():
            event.task, event.project_id = subject, subject.project_id
        case Project():
            event.project = subject
    event.save()
    return event
