import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotate import review
from annotate.models import Draft, Exposure
from demonstrations import choosing
from demonstrations.models import Demonstration
from demonstrations.published import as_published
from tests.demonstrations.conftest import A, B, C, actions, lists, opened, save, url
from tests.study import make_run, make_task


@pytest.fixture
def client(client_of, lead):
    return client_of(lead)


def listed(client, **filters):
    return [row for row, *_ in client.get(url("demonstrations"), filters).context["rows"]]


def test_the_list_counts_groups_as_published(client, project, imported, written):
    imported([A], [[A], [B]])
    written(A, B, C, cuts=[1, 2], task=make_task(project))
    assert "2 tasks · 4 actions · 5 groups" in client.get(url("demonstrations")).text


def test_the_list_names_a_defect_without_quoting_the_action(client, imported):
    imported([A, "`HOTEKY` secret"], [[A, "`HOTEKY` secret"]])
    page = client.get(url("demonstrations")).text
    assert "Misspelt verb at action 2" in page and "secret" not in page


def test_the_list_filters_by_words_domain_and_defect(client, project, written):
    plain = written(A)
    flawed = written('"kind": "count"', task=make_task(project, domain="vlc", instruction="Play the film."))
    assert listed(client, q="FILM play") == listed(client, domain="vlc") == listed(client, defect="no-verb") == [flawed]
    assert [listed(client, defect=kind) for kind in ("any", "none", "count")] == [[flawed], [plain], []]


def test_the_list_sorts_by_each_count(client, project, written):
    long = written(A, B, C)
    cut = written(A, B, cuts=[1], task=make_task(project))
    flawed = written("no verb", task=make_task(project))
    assert [listed(client, sort=f"-{name}")[0] for name in ("actions", "groups", "defects")] == [long, cut, flawed]
    assert listed(client, sort="actions") == [flawed, cut, long]
    assert listed(client, sort="nonsense") == listed(client) == listed(client, sort="-task")[::-1]


@pytest.mark.parametrize("name", ["demonstrations", "demonstration-task"])
def test_queries_do_not_grow_with_the_data(client_of, lead, task, written, name):
    def queries(more):
        for _ in range(more):
            written(A, rater=f"rater {task.runs.count()}"), written(A, task=make_task(task.project)), make_run(task)
        with CaptureQueriesContext(connection) as captured:
            client.get(url(name, task.pk) if name == "demonstration-task" else url(name))
        return len(captured)

    client = client_of(lead)
    assert queries(2) == queries(18)


def test_pages_are_for_members_alone(client, client_of, outsider, task, written):
    pk = written(A).pk
    pages = [url("demonstrations"), url("demonstration-show", pk), url("demonstration-edit", pk)]
    pages += [url("demonstration-task", task.pk), url("demonstration-new", task.pk)]
    assert {client.get(page, follow=True).status_code for page in pages} == {200}
    assert {client_of(outsider).get(page).status_code for page in pages} == {404}
    client.logout()
    assert all(client.get(page).url.startswith("/sign-in") for page in pages)


def test_another_projects_demonstration_does_not_exist(client, outsider, written):
    assert client.get(url("demonstration-show", written(A, task=make_task(outsider.project)).pk)).status_code == 404


def test_a_draft_is_its_writers_alone(client, client_of, reviewer, task):
    draft, other = opened(client, url("demonstration-new", task.pk)), client_of(reviewer)
    assert other.get(url("demonstration-draft", draft.pk)).status_code == 404
    assert other.post(url("demonstration-discard", draft.pk)).status_code == 404
    assert (save(other, draft).status_code, save(client, draft).status_code) == (404, 200)


def test_only_a_reviewer_makes_one_final(client_of, annotator, reviewer, written):
    made = written(A)
    address, form = url("demonstration-final", made.pk), {"seen": review.mark(made.submission.item)}
    assert [client_of(member).post(address, form).status_code for member in (annotator, reviewer)] == [403, 302]
    assert Demonstration.objects.get().is_final


def test_a_blind_member_is_not_told_the_agent(client_of, annotator, reviewer, task):
    client = client_of(annotator)
    run = make_run(task, agent="famous-agent", score=0.75)
    assert "famous-agent" in client_of(reviewer).get(url("demonstration-task", task.pk)).text
    for page in (url("demonstration-task", task.pk), f"{url('demonstration-new', task.pk)}?run={run.slug}"):
        text = client.get(page, follow=True).text
        assert "famous-agent" not in text and "0.75" not in text


@pytest.mark.parametrize("name", ["demonstration-show", "demonstration-edit"])
def test_seeing_anothers_demonstration_is_recorded(client, task, written, name):
    pk = written(A).pk
    client.get(url("demonstrations")), client.get(url("demonstration-task", task.pk))
    assert not Exposure.objects.exists()
    client.get(url(name, pk))
    assert Exposure.objects.get().submission_id == pk


def test_a_run_starts_as_one_group_a_turn(client, task):
    run = make_run(task)
    run.steps.filter(index=2).update(turn=1)
    save(client, opened(client, f"{url('demonstration-new', task.pk)}?run={run.slug}"), submit=True)
    made = Demonstration.objects.get()
    assert ([action["step"] for action in made.actions], made.cuts) == ([step.pk for step in run.steps.all()], [2])


def test_a_run_of_another_task_is_not_found(client, task):
    run = make_run(make_task(task.project))
    assert client.get(url("demonstration-new", task.pk), {"run": run.slug}).status_code == 404


def test_a_draft_cannot_name_another_tasks_step(client, task):
    draft = opened(client, url("demonstration-new", task.pk))
    own, foreign = (make_run(of).steps.first().pk for of in (task, make_task(task.project)))
    assert [save(client, draft, [{"text": A, "step": step}]).status_code for step in (foreign, own)] == [400, 200]


@pytest.mark.parametrize("lines", ["x", [{}], [{"text": 1}], [{"text": A, "step": 2**70}], [{"text": A, "x": 1}]])
def test_a_malformed_draft_is_refused(client, task, lines):
    assert save(client, opened(client, url("demonstration-new", task.pk)), lines).status_code == 400


def test_text_that_a_database_cannot_hold_is_made_storable(client, task):
    save(client, opened(client, url("demonstration-new", task.pk)), [{"text": "`TYPING` \0\ud800"}], submit=True)
    assert Demonstration.objects.get().actions == actions("`TYPING` \ufffd\ufffd")


def test_struck_and_blank_lines_are_left_out_and_hand_on_their_cut(client, task):
    lines = [{"text": A}, {"text": B, "cut": True, "struck": True}, {"text": ""}, {"text": C}]
    save(client, opened(client, url("demonstration-new", task.pk)), lines, submit=True)
    assert as_published(Demonstration.objects.get()) == lists([A, C], [[A], [C]])


def test_submitting_an_import_unchanged_does_not_rewrite_it(client, imported):
    original = imported([A, "RRESS x"], [A, [B, C]])
    response = save(client, opened(client, url("demonstration-edit", original.pk)), submit=True)
    assert "Nothing has changed" in response.json()["detail"]
    assert Demonstration.objects.get() == original


def test_keeping_the_single_lists_wording_is_an_edit(client, project, task, imported):
    save(client, opened(client, url("demonstration-edit", imported([A], [[B]]).pk)), [{"text": A}], submit=True)
    assert as_published(choosing.chosen(project).demonstrations[task.pk]) == lists([A], [[A]])


def test_two_people_editing_at_once_lose_nothing(client, client_of, reviewer, project, written):
    address, second = url("demonstration-edit", written(A).pk), client_of(reviewer)
    first_draft, second_draft = opened(client, address), opened(second, address)
    save(client, first_draft, [{"text": B}], submit=True)
    landing = save(second, second_draft, [{"text": C}], submit=True).json()["next"]
    assert [row.actions for row in choosing.standing(project).order_by("pk")] == [actions(B), actions(C)]
    assert "until a reviewer makes one final" in second.get(landing).text


def test_a_draft_that_was_only_opened_gives_way(client, task, written):
    opened(client, url("demonstration-new", task.pk))
    assert opened(client, url("demonstration-edit", written(A).pk)).content == {"lines": [{"text": A}]}


def test_a_draft_with_work_in_it_is_only_discarded_on_request(client, task, written):
    draft, address = opened(client, url("demonstration-new", task.pk)), url("demonstration-edit", written(A).pk)
    save(client, draft, [{"text": B}])
    assert opened(client, url("demonstration-new", task.pk)) == draft
    assert "unfinished draft" in client.get(address).text
    client.post(address, {"discard": draft.pk})
    assert Draft.objects.get(closed=False).content == {"lines": [{"text": A}]}
