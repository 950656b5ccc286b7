import threading

import pytest
from django.db import IntegrityError, connection, transaction

from annotate import drafts, labellings, submissions
from annotate.labels import StepLabel, Target
from annotate.models import Labelling, Protocol, Submission, WorkItem
from projects.refusals import Refused
from subgoals.models import Subgoal
from tests.study import make_labelling, make_plan, make_run, make_task


@pytest.fixture
def run(project):
    task = make_task(project)
    make_plan(task)
    return make_run(task, 2)


@pytest.mark.parametrize(
    ("model", "change"),
    [
        (Submission, {"assisted": True}),
        (Labelling, {"steps": []}),
        (Protocol, {"guidelines": ""}),
        (Subgoal, {"text": "Other"}),
    ],
)
def test_the_database_refuses_to_change_submitted_work(run, model, change):
    make_labelling(run, "1p 1c")
    with pytest.raises(IntegrityError, match="never changes"), transaction.atomic():
        model.objects.update(**change)


def test_a_correction_stands_beside_a_final_but_replaces_anything_else(run, project):
    final, _, latest = make_labelling(run, "- -", final=True), make_labelling(run, "1p -"), make_labelling(run, "1c -")
    assert set(labellings.standing(project)) == {final, latest}


def test_completed_implies_progress():
    assert Target(subgoal=1, completed=True).progress


def test_a_step_past_the_end_is_refused(run):
    with pytest.raises(Refused, match="the run has 2 steps"):
        make_labelling(run, "- - -")
    assert not Labelling.objects.exists()


def test_targets_are_kept_in_the_plans_order():
    label = StepLabel(index=1, targets=(Target(subgoal=2), Target(subgoal=1)))
    assert [target["subgoal"] for target in label.as_json()["targets"]] == [1, 2]


@pytest.mark.django_db(transaction=True)
def test_of_eight_writers_at_one_revision_exactly_one_is_taken(run, annotator):
    item = submissions.task_item(run.task, WorkItem.Kind.DEMONSTRATION)
    draft = drafts.open_draft(item=item, rater=submissions.rater_of(annotator), content={})
    taken, conflicts, together = [], [], threading.Barrier(8)

    def write(name):
        together.wait()
        try:
            drafts.save_draft(draft=draft, save=drafts.Save(name, 1, 0, {"by": name}), finish=None)
            taken.append(name)
        except drafts.Conflict:
            conflicts.append(name)
        connection.close()

    threads = [threading.Thread(target=write, args=[f"tab-{n}"]) for n in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    draft.refresh_from_db()
    assert (taken, len(conflicts)) == ([draft.content["by"]], 7)
