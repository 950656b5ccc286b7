"""Raters, work items and submissions: what plans, labellings and demonstrations share."""

from annotate.models import Exposure, Rater, Submission, WorkItem
from projects.models import Member, Project
from projects.refusals import Refused
from trajectories.models import Run, Task


def rater_of(member: Member) -> Rater:
    """The member as a rater. Work that was imported under their name becomes theirs."""
    rater = Rater.objects.filter(project=member.project, user=member.user).first()
    if rater is None:
        rater, _ = Rater.objects.update_or_create(
            project=member.project, name=member.user.username, kind=Rater.Kind.PERSON, defaults={"user": member.user}
        )
    return rater


def named_rater(project: Project, name: str, kind: str) -> Rater:
    return Rater.objects.get_or_create(project=project, name=name, kind=kind)[0]


def task_item(task: Task, kind: WorkItem.Kind) -> WorkItem:
    return WorkItem.objects.get_or_create(task=task, kind=kind, defaults={"project_id": task.project_id})[0]


def run_item(run: Run, protocol_name: str) -> WorkItem:
    defaults = {"project_id": run.project_id, "kind": WorkItem.Kind.LABELLING}
    return WorkItem.objects.get_or_create(run=run, protocol_name=protocol_name, defaults=defaults)[0]


def lock(item: WorkItem) -> None:
    """Makes others wait for this transaction's work on the item. SQLite's transactions do that already."""
    WorkItem.objects.select_for_update().get(pk=item.pk)


def submit(
    *, item: WorkItem, rater: Rater, replaces: Submission | None = None, assisted: bool = False, settled: bool = False
) -> Submission:
    """Call it in the transaction that stores the submitted plan, labelling or demonstration."""
    lock(item)
    if replaces and Submission.objects.filter(replaces=replaces).exists():
        raise Refused("Someone has changed this since you opened it.")
    exposed = rater.user_id is not None and Exposure.objects.filter(user=rater.user_id, submission__item=item).exists()
    return Submission.objects.create(
        item=item, rater=rater, replaces=replaces, assisted=assisted or exposed, settled=settled
    )


def make_final(submission: Submission) -> None:
    WorkItem.objects.filter(pk=submission.item_id).update(final=submission)


def note_shown(member: Member, submission: Submission) -> None:
    """Call it before a page shows a submission's answers. From then on the member's work on that item is assisted."""
    if submission.rater.user_id != member.user_id:
        Exposure.objects.get_or_create(user=member.user, submission=submission)
