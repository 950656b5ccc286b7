import re

import pytest
from django.urls import reverse

from annotate import gold, labellings, queue, review, states, submissions
from annotate.models import Event, Exposure
from tests.quality.team import ALL_WRONG, ONE_WRONG, do_next, make_gold, make_runs, subgoal_queue


@pytest.fixture
def post(project, lead, client_of):
    def posted(name, *arguments, **fields):
        url = reverse(name, args=["study", subgoal_queue(project).pk, *arguments])
        return client_of(lead).post(url, fields, follow=True).text

    return posted


def test_a_lead_draws_marks_and_unmarks_and_the_history_has_it(project, post):
    items = [item.pk for item in make_gold(project, "", 4)]
    post("gold-draw", count=3, use="hidden")
    assert project.items.filter(gold="hidden").count() == 3
    post("gold-mark", items=items, use="qualifying")
    post("gold-mark", items=items[1:])
    assert list(project.items.exclude(gold="").values_list("pk", "gold")) == [(items[0], "qualifying")]
    assert project.events.filter(kind=Event.Kind.CONFIGURED).count() == 3


@pytest.mark.parametrize(
    ("route", "fields", "complaint"),
    [
        ("gold-draw", {"count": 2, "use": "hidden"}, "Only 1 more"),
        ("gold-draw", {"count": "x", "use": "hidden"}, "whole number"),
        ("gold-mark", {"use": "hidden"}, "Tick at least one"),
        ("gold-mark", {"use": "hidden", "items": [10**30]}, "less than"),
        ("gold-settings", {"gold_share": 90, "pass_mark": 80}, "equal to 50"),
    ],
)
def test_bad_input_is_explained_and_changes_nothing(project, post, route, fields, complaint):
    make_gold(project, "")
    assert complaint in post(route, **fields)
    assert not project.events.filter(kind=Event.Kind.CONFIGURED).exists()


def test_only_this_projects_finals_can_be_gold(project, outsider, post):
    unlabelled = submissions.run_item(make_runs(project)[0], "subgoals")
    for item in (unlabelled, make_gold(outsider.project, "")[0]):
        assert "has no final" in post("gold-mark", items=[item.pk], use="hidden")


@pytest.mark.parametrize("way", ["admit", "lower the mark"])
def test_a_lead_lets_in_someone_who_failed(project, annotator, post, way):
    make_runs(project)
    make_gold(project, "qualifying")
    do_next(annotator, ALL_WRONG)
    assert "not passed" in post("gold-settings", gold_share=10, pass_mark=80)
    post("gold-admit", annotator.pk) if way == "admit" else post("gold-settings", gold_share=10, pass_mark=0)
    assert queue.next_item(annotator)


def test_feedback_shows_the_differing_step_and_is_an_exposure(project, annotator, client_of):
    [item] = make_gold(project, "qualifying", screenshots=True)
    page = client_of(annotator).get(gold.feedback_url(do_next(annotator, ONE_WRONG))).text
    assert "4 of 5 answers match" in page and "You passed" in page
    assert re.findall(r"The screen before step (\d)", page) == ["1"]
    assert Exposure.objects.filter(user=annotator.user, submission=item.final).exists()


def test_feedback_under_a_protocol_of_run_questions_gives_the_keys_remarks(project, annotator, client_of):
    questions = [
        {"name": name, "on": "run", "type": kind, "text": name} for name, kind in [("ok", "yes_no"), ("why", "text")]
    ]
    shared = {"run": make_runs(project)[0], "steps": []}
    shared["protocol"] = project.protocols.create(name="own", version=1, questions=questions)
    keeper = submissions.named_rater(project, "keeper", "person")
    key = labellings.submit_labelling(rater=keeper, answers={"ok": True, "why": "<b>Saved.</b>"}, **shared).submission
    review.make_final(key)
    project.items.filter(final=key).update(gold="qualifying")
    own = states.queue_of(key.item)
    own.is_open = True
    assert queue.next_item(annotator, own) == key.item
    made = labellings.submit_labelling(rater=submissions.rater_of(annotator), answers={"ok": False}, **shared)
    page = client_of(annotator).get(gold.feedback_url(made.submission)).text
    assert "0 of 1 answer" in page and "&lt;b&gt;Saved." in page and "did not pass" in page


def test_there_is_no_feedback_on_hidden_gold_or_anothers_work(project, annotator, second_annotator, client_of):
    make_runs(project)
    make_gold(project, "qualifying")
    make_gold(project, "hidden")
    subgoal_queue(project, gold_share=1)
    for member, submission in [(second_annotator, do_next(annotator)), (annotator, do_next(annotator))]:
        assert client_of(member).get(reverse("qualifying-feedback", args=["study", submission.pk])).status_code == 404


def test_hidden_gold_looks_the_same_as_it_would_as_an_ordinary_item(project, annotator, client_of):
    make_runs(project)
    [item] = make_gold(project, "hidden")
    subgoal_queue(project, gold_share=1)
    client = client_of(annotator)
    urls = [client.get(reverse("next", args=["study"])).url, reverse("run", args=["study", item.run.slug])]
    urls += [reverse("runs", args=["study"]), reverse("task", args=["study", item.run.task_id])]
    assert item.run.slug in urls[0]

    def pages():
        return [re.sub(r"[A-Za-z0-9]{64}", "", client.get(url).text) for url in urls]

    pages()  # This starts the draft; PostgreSQL gives its keys back in another order from then on.
    as_gold = pages()
    project.items.filter(pk=item.pk).update(gold="", final=None, state="open")
    item.assignments.update(gold="")
    assert pages() == as_gold


@pytest.mark.browser
def test_a_round_from_the_draw_to_the_first_ordinary_item(project, lead, annotator, page_of):
    make_gold(project, "", screenshots=True)
    [ordinary] = make_runs(project, screenshots=True)
    leads, page = page_of(lead), page_of(annotator)
    leads.goto("/p/study/gold")
    leads.get_by_role("button", name="Draw at random").click()
    leads.get_by_text("not started").wait_for()
    page.goto(gold.feedback_url(do_next(annotator, ALL_WRONG)))
    page.get_by_text("You did not pass").wait_for()
    leads.get_by_role("button", name="Admit annotator").click()
    leads.get_by_text("may now take ordinary items").wait_for()
    page.get_by_role("link", name="Next").last.click()
    page.wait_for_url(f"**/{ordinary.slug}/label*")
