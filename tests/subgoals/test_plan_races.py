"""What was under way when a plan changed."""

import pytest

from annotate import assignments, labellings, queue, review, submissions
from annotate.models import WorkItem
from subgoals import plans
from subgoals.content import Content
from subgoals.reviewing import common_ground
from tests.annotate.workflow import item_of, let_holds_end, planned_runs
from tests.study import make_labelling, step_labels
from tests.subgoals.screen import stored


@pytest.fixture
def run(project, lead):
    return planned_runs(project, 1)[0]


def change_plan(run, *, second):
    """Swaps the two subgoals, and gives the one that was second this text."""
    plan = plans.current_plan(run.task)
    one, two = plan.subgoals.all()
    subgoals = [plans.NewSubgoal(second, key=two.key), plans.NewSubgoal(one.text, key=one.key)]
    review.make_final(plans.save_plan(task=run.task, rater=plan.submission.rater, subgoals=subgoals).submission)


def saver(client, url):
    saving = client.get(url).context["saving"]

    def save(labels, submit):
        content = {**saving["draft"]["content"], **Content.of_labels(step_labels(labels)).model_dump(mode="json")}
        body = {"writer": "tab", "sequence": 1, "revision": 0, "content": content, "submit": submit}
        return client.put(saving["url"], body, content_type="application/json")

    return save


def test_work_submitted_on_the_old_plan_is_kept_and_its_touched_steps_come_back(run, annotator, client_of):
    save = saver(client_of(annotator), f"/p/study/runs/{run.slug}/label")
    change_plan(run, second="Something else")
    assert save("1c 2c", submit=True).status_code == 200
    assert (run.labellings.get().plan_version, queue.next_item(annotator).run, stored()) == (1, run, "2c ?")


def test_a_review_that_was_open_does_not_cancel_the_relabelling(run, annotator, reviewer, client_of):
    make_labelling(run, "1c 2c", annotator)
    save = saver(client_of(reviewer), f"/p/study/review/steps/{item_of(run).pk}")
    change_plan(run, second="Something else")
    assert "since you opened it" in save("1c 2c", submit=True).json()["detail"]
    assert queue.next_item(annotator).run == run


def test_a_draft_that_lost_its_place_is_still_open_after_moving(run, annotator, second_annotator, client_of):
    client = client_of(annotator)
    saver(client, f"/p/study/runs/{run.slug}/label")("1c", submit=False)
    let_holds_end()
    queue.next_item(second_annotator)
    change_plan(run, second="Subgoal 2")
    assert client.post(f"/p/study/runs/{run.slug}/carry-over", follow=True).status_code == 200
    assert stored() == "2c"


def test_answers_to_gold_stay_out_of_the_study_when_they_are_carried(run, annotator, project):
    make_labelling(run, "1c 2c", final=True)
    WorkItem.objects.filter(run=run).update(gold="hidden")
    assignments.give(item_of(run), submissions.rater_of(annotator))
    make_labelling(run, "1p 2p", annotator)
    change_plan(run, second="Subgoal 2")
    assert (run.labellings.filter(plan_version=2).count(), labellings.exported(project).count()) == (2, 1)


def test_a_review_starts_from_a_feasibility_that_all_agree_on_even_where_no_step_agrees():
    sides = [step_labels("1n 1p"), step_labels("1p 1n")]
    for label in [*sides[0], *sides[1]]:
        label.targets[0].feasible = False
    assert common_ground([Content.of_labels(side) for side in sides], 2).infeasible == [1]
