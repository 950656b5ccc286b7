"""The editor as a work screen, and what a blind annotator is kept from."""

import pytest

from annotate import review, states
from annotate.models import Draft, Exposure
from demonstrations import choosing
from demonstrations.models import Demonstration
from tests.demonstrations.conftest import A, B, C, opened, put, save, state_of, url
from tests.study import make_task

SECRET = "`FAIL` secret"


@pytest.fixture
def client(client_of, annotator):
    return client_of(annotator)


@pytest.fixture
def doubled(project):
    queue = states.find_queue(project, "demonstration")
    queue.is_open, queue.raters = True, 2
    queue.save()


def submit_next(client, lines):
    page = client.get(url("next"), follow=True).context
    return put(client, page["data"]["url"], page["draft"], {"lines": lines}, True)


def send_back(reviewer, demonstration, comments):
    item, to = demonstration.submission.item, [demonstration.submission]
    review.send_back(member=reviewer, item=item, seen=review.mark(item), to=to, text="Too long.", comments=comments)


def test_work_from_the_queue_goes_on_to_the_next(client, doubled, task):
    second = make_task(task.project)
    page = client.get(submit_next(client, [{"text": A}]).json()["next"], follow=True)
    assert page.context["task"] == second and "Back to the last" in page.text


def test_work_from_a_tasks_page_ends_on_the_demonstration(client, task):
    response = save(client, opened(client, url("demonstration-new", task.pk)), [{"text": A}], submit=True)
    assert response.json()["next"] == url("demonstration-show", Demonstration.objects.get().pk)


def test_only_reviewers_write_on_a_task_that_has_its_raters(client, client_of, reviewer, task, written):
    written(A)
    address = url("demonstration-new", task.pk)
    assert (client.get(address).status_code, client_of(reviewer).get(address).status_code) == (409, 302)


def test_discarding_frees_the_place(client, task):
    client.post(url("demonstration-discard", opened(client, url("demonstration-new", task.pk)).pk))
    assert task.items.get().vacancies == 1


def test_a_rater_corrects_their_own_until_it_is_reviewed(client, annotator, written):
    first = written(A, rater=annotator)
    save(client, opened(client, url("demonstration-edit", first.pk)), [{"text": B}], submit=True)
    second = Demonstration.objects.get(submission__replaces=first.pk, submission__assisted=False)
    review.make_final(second.submission)
    assert client.get(url("demonstration-edit", second.pk)).status_code == 409


def test_a_rater_cannot_replace_the_other_raters_work(client, annotator, doubled, written):
    written(A, rater=annotator)
    assert client.get(url("demonstration-edit", written(B).pk)).status_code == 409


def test_sent_back_work_opens_with_the_comments_on_its_lines(client, annotator, reviewer, written):
    send_back(reviewer, made := written(A, B, rater=annotator), {2: "Needless."})
    page = client.get(url("next"), follow=True)
    draft = page.context["draft"]
    assert (draft.corrects_id, draft.content["lines"]) == (made.pk, [{"text": A}, {"text": B, "commented": 2}])
    assert "Needless." in page.text


def test_a_rater_may_stand_by_what_was_sent_back(client, annotator, reviewer, task, written):
    send_back(reviewer, written(A, rater=annotator), {})
    submit_next(client, [{"text": A}])
    assert state_of(task) == "in_review"


def test_the_editor_leaves_a_review_draft_alone(client_of, reviewer, task, written):
    client, made = client_of(reviewer), written(A)
    client.get(url("review-demonstration", made.submission.item_id))
    reviewing = Draft.objects.get()
    assert opened(client, url("demonstration-edit", made.pk)) != reviewing
    assert client.get(url("demonstration-draft", reviewing.pk)).status_code == 404
    Draft.objects.filter(pk=reviewing.pk, closed=False).update(revision=1)
    assert Draft.objects.filter(closed=False).count() == 2
    assert "unfinished" not in client.get(url("demonstration-task", task.pk)).text


@pytest.mark.parametrize(("text", "state"), [(A, "done"), ("`HOTEKY` x", "in_review")])
def test_an_edit_of_an_import_waits_for_another_reviewer(client_of, reviewer, lead, task, imported, text, state):
    client, original = client_of(reviewer), imported([text], [[text]])
    draft = opened(client, url("demonstration-edit", original.pk))
    assert state_of(task) == state
    save(client, draft, [{"text": C}], submit=True)
    assert [review.waiting_for(member).count() for member in (reviewer, lead)] == [0, 1]
    assert choosing.chosen(task.project).demonstrations[task.pk].texts == [C]


def test_leaving_the_export_is_announced_for_a_second_but_not_an_edit(client_of, lead, task, written):
    client, made = client_of(lead), written(A)
    pages = [url("demonstration-task", task.pk), url("demonstration-new", task.pk), url("demonstration-edit", made.pk)]
    assert ["out of the export" in client.get(page, follow=True).text for page in pages] == [True, True, False]


def test_a_blind_annotator_learns_nothing_of_anothers_demonstration(client, doubled, task, imported):
    pk = imported([SECRET, "x", "y"], [[SECRET]]).pk
    for name in ("demonstration-show", "demonstration-edit"):
        assert client.get(url(name, pk)).status_code == 404
    pages = [url("demonstrations"), url("demonstration-task", task.pk), url("demonstration-new", task.pk)]
    for page in [*pages, f"{pages[0]}?defect=no-verb", f"{pages[0]}?q=authors&sort=actions"]:
        text = client.get(page, follow=True).text
        assert not any(told in text for told in ("secret", "3 actions", "at action", "(1)", "authors<"))


def test_submitting_opens_that_task_alone(client, annotator, project, written):
    here, elsewhere = written(SECRET), written(SECRET, task=make_task(project))
    written(A, rater=annotator)
    assert [client.get(url("demonstration-show", one.pk)).status_code for one in (here, elsewhere)] == [200, 404]


def test_nothing_is_hidden_where_the_project_shows_answers(client, project, written):
    project.hide_answers = False
    project.save()
    assert "secret" in client.get(url("demonstration-show", written(SECRET).pk)).text


def test_seeing_the_others_length_makes_a_correction_assisted(client, annotator, written):
    written(A), written(B, rater=annotator)
    client.get(url("demonstrations"))
    assert Exposure.objects.count() == 1 and written(C, rater=annotator).submission.assisted
