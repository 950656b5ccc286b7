import pytest

from subgoals.plans import current_plan
from tests.study import make_labelling, make_plan, make_run, make_task


@pytest.fixture
def task(project):
    return make_task(project)


@pytest.fixture
def save(client_of, task):
    def put(member, base, *subgoals):
        rows = [{"text": one} if isinstance(one, str) else one for one in subgoals]
        body = {"base": base, "subgoals": rows}
        return client_of(member).put(f"/p/study/api/tasks/{task.pk}/plan", body, "application/json")

    return put


def stored(task, field="text"):
    return list(current_plan(task).subgoals.values_list(field, flat=True))


def editor(client, task, **query):
    return client.get(f"/p/study/tasks/{task.pk}/plan", query)


def test_an_annotator_writes_a_missing_plan_and_corrects_it(save, annotator, task):
    assert save(annotator, 0, "Open it").json() == {"version": 1}
    assert save(annotator, 1, "Open it", "Close it").json() == {"version": 2}


def test_only_a_reviewer_changes_someone_elses_plan(save, client_of, annotator, reviewer, task):
    make_plan(task)
    assert editor(client_of(annotator), task).status_code == 403
    assert "Ask a reviewer" in save(annotator, 1, "Mine").json()["detail"]
    assert editor(client_of(reviewer), task).status_code == save(reviewer, 1, "Mine").status_code == 200


def test_an_outsider_finds_no_plan(save, client_of, outsider, task):
    assert editor(client_of(outsider), task).status_code == save(outsider, 0, "Mine").status_code == 404


def test_keys_survive_rewording_and_reordering(save, lead, task):
    make_plan(task)
    first, second = stored(task, "key")
    save(lead, 1, {"text": "Reworded", "key": second}, {"text": "New", "key": "made-up"}, "Subgoal 1")
    assert stored(task, "key")[::2] == [second, first]
    assert "made-up" not in stored(task, "key")


def test_labellings_stay_on_their_version(save, lead, task):
    make_plan(task)
    labelling = make_labelling(make_run(task), "1c 2c -")
    save(lead, 1, "Only this")
    assert task.plans.get(version=labelling.plan_version).subgoals.count() == 2


def test_saving_no_change_makes_no_version(save, lead, task):
    make_plan(task)
    assert save(lead, 1, "Subgoal 1", "Subgoal 2").json() == {"version": 1}


def test_a_save_that_is_sent_twice_is_no_conflict(save, lead):
    assert save(lead, 0, "Open it").json() == save(lead, 0, "Open it").json() == {"version": 1}


def test_a_save_over_a_newer_version_is_refused_and_shown_that_version(save, lead, reviewer, task):
    save(reviewer, 0, "Theirs")
    response = save(lead, 0, "Mine")
    assert (response.status_code, response.json()["newer"]["author"], stored(task)) == (409, "reviewer", ["Theirs"])


def test_a_conflict_shows_an_annotator_no_feasible_flags(save, annotator, task):
    make_plan(task, 1, infeasible=[1])
    answer = save(annotator, 0, {"text": "Subgoal 1", "feasible": False}).json()
    assert (answer["newer"]["subgoals"][0]["feasible"], answer["may_write"]) == (None, False)


@pytest.mark.parametrize("rows", [[], [" "], ["a" * 20_001], ["a"] * 201, [{"text": "a", "app": "b" * 256}], [7]])
def test_a_bad_plan_is_refused(save, lead, task, rows):
    assert (save(lead, 0, *rows).status_code, task.plans.count()) == (400, 0)


@pytest.mark.parametrize("address", ["https://example.org/", "//example.org", "/\\example.org", "javascript:go()"])
def test_next_must_be_local(client_of, lead, task, address):
    assert editor(client_of(lead), task, next="/p/study/runs").context["editor"]["next"] == "/p/study/runs"
    assert editor(client_of(lead), task, next=address).context["editor"]["next"] == f"/p/study/tasks/{task.pk}"


def test_the_preview_names_no_agent_or_score_to_an_annotator(client_of, lead, annotator, task):
    make_run(task, agent="secret-agent", score=0.37)
    for secret in (b"secret-agent", b"0.37"):
        assert secret in editor(client_of(lead), task).content
        assert secret not in editor(client_of(annotator), task).content


def test_the_preview_shows_only_the_tasks_own_runs(client_of, lead, task, project):
    own, other = make_run(task), make_run(make_task(project))
    url = f"/p/study/tasks/{task.pk}/plan/preview"
    assert [client_of(lead).get(url, {"run": run.slug}).status_code for run in (own, other)] == [200, 404]
