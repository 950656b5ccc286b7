import pytest
from django.urls import reverse

from annotate import submissions
from demonstrations.published import import_published
from demonstrations.writing import save_demonstration
from tests.study import make_task

A, B, C, D = "`CLICK` the menu", "`TYPING` 'report'", "`PRESS` enter", "`SCROLL` down"


def lists(single, grouped):
    return {"single-action": single, "grouped-action": grouped}


def actions(*texts):
    return [{"text": text, "step": None} for text in texts]


def url(name, *arguments):
    return reverse(name, args=["study", *arguments])


def opened(client, address):
    return client.get(address, follow=True).context["draft"]


def put(client, address, draft, content, submit):
    body = {"writer": "page", "sequence": 1, "revision": draft.revision, "content": content, "submit": submit}
    return client.put(address, body, content_type="application/json")


def save(client, draft, lines=None, submit=False):
    content = draft.content if lines is None else {"lines": lines}
    return put(client, url("demonstration-save", draft.pk), draft, content, submit)


def state_of(task):
    return task.items.get(kind="demonstration").state


@pytest.fixture
def task(project):
    return make_task(project)


@pytest.fixture
def imported(task):
    def make(single, grouped, task=task, rater="authors"):
        rater = submissions.named_rater(task.project, rater, "person")
        return import_published(task=task, published=lists(single, grouped), rater=rater)

    return make


@pytest.fixture
def written(task):
    def make(*texts, cuts=(), task=task, rater="writer", replaces=None):
        """`rater` is a name or a member."""
        named = isinstance(rater, str)
        rater = submissions.named_rater(task.project, rater, "person") if named else submissions.rater_of(rater)
        return save_demonstration(task=task, rater=rater, actions=actions(*texts), cuts=cuts, replaces=replaces)

    return make
