"""People who take work from the queue, and gold for them to meet."""

from annotate import queue, states, submissions
from annotate.models import Draft, WorkItem
from tests.study import make_labelling, make_plan, make_run, make_task

KEY = "1p 1c 2p 2n 2c"
ONE_WRONG = "1n 1c 2p 2n 2c"
ALL_WRONG = "- - - - -"


def subgoal_queue(project, **settings):
    found = states.find_queue(project, WorkItem.Kind.LABELLING, "subgoals")
    project.queues.filter(pk=found.pk).update(**settings)
    found.refresh_from_db()
    return found


def make_runs(project, count=1, **fields):
    task = make_task(project)
    make_plan(task)
    return [make_run(task, steps=5, **fields) for _ in range(count)]


def make_gold(project, use, count=1, rater="keeper", **fields):
    items = [make_labelling(run, KEY, rater, final=True).submission.item for run in make_runs(project, count, **fields)]
    WorkItem.objects.filter(pk__in=[item.pk for item in items]).update(gold=use)
    return [WorkItem.objects.get(pk=item.pk) for item in items]


def submit(member, run, shorthand=KEY, seconds=20, final=False):
    """As from the labelling screen, which leaves a closed draft with its time."""
    submission = make_labelling(run, shorthand, member, final=final).submission
    rater = submissions.rater_of(member)
    Draft.objects.create(
        item=submission.item, rater=rater, closed=True, submission=submission, active_ms=seconds * 1000
    )
    return submission


def do_next(member, shorthand=KEY):
    item = queue.next_item(member)
    return item and submit(member, item.run, shorthand)
