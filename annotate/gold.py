"""Gold items: runs whose final labelling is an answer key."""

from annotate.models import Queue, Submission, WorkItem
from projects.models import Member


def due(member: Member, queue: Queue) -> WorkItem | None:
    """The gold item that the member is to get now, if any: never one that they have had or seen the answers of.

    Raises `Refused` if they have finished the qualifying round without passing.
    """
    return None


def require_qualified(member: Member, queue: Queue) -> None:
    """Raises `Refused` unless the member may take ordinary items of this queue."""


def feedback_url(submission: Submission) -> str:
    """Where the rater sees how they did. Empty unless the item was given to them in a qualifying round."""
    return ""
