import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotate.models import Draft, Exposure, Labelling
from subgoals.content import Content
from tests.study import make_labelling, make_plan, make_run, make_task, step_labels
from tests.subgoals.screen import shorthand, stored

WHOLE = "1p 1c 2c - 3n 3c"


def content(labels):
    return Content.of_labels(step_labels(labels)).model_dump(mode="json")


@pytest.fixture
def save(client_of, annotator, planned_run):
    client = client_of(annotator)
    url = client.get(f"/p/study/runs/{planned_run.slug}/label").context["saving"]["url"]

    def put(labels, sequence=1, client=client, **fields):
        body = {"writer": "tab", "sequence": sequence, "revision": 0, "content": content(labels), **fields}
        return client.put(url, body, content_type="application/json")

    return put


def test_a_late_save_does_not_undo_a_newer_one(save):
    save("1c", sequence=2)
    assert save("1p", sequence=1).status_code == 200
    assert stored() == "1c"


def test_a_late_save_after_submitting_starts_no_draft(save):
    save(WHOLE, sequence=2, submit=True)
    save("1n", sequence=1)
    assert shorthand(Labelling.objects.get().steps) == WHOLE
    assert not Draft.objects.filter(closed=False).exists()


def test_submitting_twice_submits_once(save):
    answers = [save(WHOLE, submit=True).json() for _ in range(2)]
    assert answers[0] == answers[1]
    assert Labelling.objects.count() == 1


def test_another_writer_must_have_seen_the_latest_revision(save):
    save("1p")
    refused = save("1n", writer="other")
    assert (refused.status_code, refused.json()["content"]) == (409, content("1p"))
    assert save("1n", writer="other", revision=1).status_code == 200


def test_only_its_owner_saves_a_draft(save, client, client_of, lead, outsider):
    statuses = [save("1p", client=other).status_code for other in (client, client_of(lead), client_of(outsider))]
    assert statuses == [403, 404, 404]
    assert save("1p").status_code == 200


@pytest.mark.parametrize(
    ("labels", "fields", "cause"),
    [
        ("4p", {}, "targets subgoal 4"),
        ("1p " * 7, {}, "has 6 steps"),
        ("1p", {"submit": True}, "1 of the run’s 6 steps"),
        ("", {"content": {**content("1p"), "shown": []}}, "never shown"),
        ("", {"content": {"steps": {"1": {"targets": [{"subgoal": 1}] * 2}}, "shown": [1]}}, "twice"),
        ("", {"content": {"steps": {"one": {}}}}, "steps.one"),
    ],
)
def test_bad_content_is_refused_with_its_cause(save, labels, fields, cause):
    refused = save(labels, **fields)
    assert refused.status_code == 400
    assert cause in refused.json()["detail"]
    assert stored() == ""


def test_a_note_that_no_database_takes_does_not_block_saving(save):
    assert save("", content={"steps": {"1": {"note": "a\0b\ud83d"}}}).status_code == 200
    assert Draft.objects.get().content["steps"]["1"]["note"] == "a\ufffdb\ufffd"


def test_the_screen_is_the_same_whatever_the_feasibility_agent_and_score(client_of, lead, project):
    def screen(infeasible, agent, score):
        task = make_task(project)
        make_plan(task, 2, infeasible=infeasible)
        run = make_run(task, agent=agent, score=score)
        page = client_of(lead).get(f"/p/study/runs/{run.slug}/label").text.replace(run.slug, "")
        return re.sub(r'[-0-9a-f]{36}|value="\w{64}"|/items/\d+', "", page)

    assert screen([], "first-agent", 0) == screen([2], "second-agent", 0.625)


def test_an_annotator_sees_others_and_the_score_only_after_submitting(client_of, annotator, planned_run):
    client, other = client_of(annotator), make_labelling(planned_run, WHOLE, "rival")

    def seen():
        page = client.get(f"/p/study/runs/{planned_run.slug}").text
        return "rival" in page, "agent-a" in page, client.get(f"/p/study/labellings/{other.pk}").status_code

    assert seen() == (False, False, 404)
    make_labelling(planned_run, WHOLE, annotator)
    assert seen() == (True, True, 200)


def test_work_after_seeing_anothers_answers_is_assisted(client_of, lead, planned_run):
    other = make_labelling(planned_run, WHOLE)
    before = make_labelling(planned_run, WHOLE, lead)
    for labelling in (before, other):
        client_of(lead).get(f"/p/study/labellings/{labelling.pk}")
    assert Exposure.objects.get().submission == other.submission
    assert [made.submission.assisted for made in (before, make_labelling(planned_run, WHOLE, lead))] == [False, True]


def test_a_run_without_a_plan_leads_to_writing_one(client_of, annotator, project):
    run = make_run(make_task(project))
    assert "Write the plan" in client_of(annotator).get(f"/p/study/runs/{run.slug}/label").text
    assert "1 run waits for its task’s plan" in client_of(annotator).get("/p/study/next").text


@given(st.lists(st.sampled_from(["-", "1p", "2c", "3n", "1c+3p"]), min_size=1), st.permutations([1, 2, 3]))
def test_reordering_a_plan_and_back_changes_no_label(words, order):
    original = Content.of_labels(step_labels(" ".join(words)))
    there = dict(zip([1, 2, 3], order, strict=True))
    back = {new: old for old, new in there.items()}
    moved = original.renumbered(there).labels()
    for old, new in zip(original.labels(), moved, strict=True):
        assert {(there[t.subgoal], t.completed) for t in old.targets} == {(t.subgoal, t.completed) for t in new.targets}
    assert original.renumbered(there).renumbered(back).steps == original.steps


def test_an_impossible_labelling_number_is_not_found(client_of, lead):
    assert client_of(lead).get(f"/p/study/labellings/{10**30}").status_code == 404
