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
        rater = submissions.named_rater(task.project, rater, "person")
        return save_demonstration(task=task, rater=rater, actions=actions(*texts), cuts=cuts, replaces=replaces)

    return make
