"""Walks every route as every kind of visitor. A route that is not in `ROUTES` fails the test."""

import pytest
from django.urls import URLResolver, get_resolver, reverse

from annotate import submissions
from demonstrations import drafting
from demonstrations.writing import save_demonstration
from exchange import jobs as exchange_jobs
from projects import accounts, jobs
from projects.models import Job, Role
from subgoals import drafts, plans
from subgoals.content import Content
from tests.study import make_labelling, make_plan, make_run, make_task

OPEN = {"health", "sign-in", "sign-in-link"}
ANY_ACCOUNT = {"projects", "sign-out"}
ANNOTATOR, REVIEWER, LEAD = Role.ANNOTATOR, Role.REVIEWER, Role.LEAD

# Name: method, least role, and the arguments after the project.
ROUTES = {
    "home": ("get", ANNOTATOR),
    "tasks": ("get", ANNOTATOR),
    "task": ("get", ANNOTATOR, "task"),
    "task-new": ("get", REVIEWER),
    "task-edit": ("get", REVIEWER, "task"),
    "plan": ("get", ANNOTATOR, "bare task"),
    "plan-preview": ("get", ANNOTATOR, "bare task"),
    "plan-save": ("put", ANNOTATOR, "bare task"),
    "runs": ("get", ANNOTATOR),
    "run": ("get", ANNOTATOR, "run"),
    "screenshot": ("get", ANNOTATOR, "screenshot"),
    "thumbnail": ("get", ANNOTATOR, "screenshot"),
    "label": ("get", ANNOTATOR, "run"),
    "next": ("get", ANNOTATOR),
    "item-pass-up": ("post", ANNOTATOR, "item"),
    "label-correct": ("post", ANNOTATOR, "run"),
    "label-carry-over": ("post", ANNOTATOR, "run"),
    "label-view": ("get", REVIEWER, "labelling"),
    "label-draft": ("put", ANNOTATOR, "labelling draft"),
    "demonstrations": ("get", ANNOTATOR),
    "demonstration-show": ("get", ANNOTATOR, "demonstration"),
    "demonstration-edit": ("get", ANNOTATOR, "demonstration"),
    "demonstration-final": ("post", REVIEWER, "demonstration"),
    "demonstration-task": ("get", ANNOTATOR, "task"),
    "demonstration-new": ("get", ANNOTATOR, "task"),
    "demonstration-draft": ("get", ANNOTATOR, "demonstration draft"),
    "demonstration-discard": ("post", ANNOTATOR, "demonstration draft"),
    "demonstration-save": ("put", ANNOTATOR, "demonstration draft"),
    "report-subgoals": ("get", REVIEWER),
    "import": ("get", LEAD),
    "import-upload": ("post", LEAD),
    "import-job": ("get", LEAD, "import"),
    "export": ("get", LEAD),
    "export-job": ("get", LEAD, "export"),
    "export-download": ("get", LEAD, "export"),
}


def route_names(patterns):
    for pattern in patterns:
        yield from route_names(pattern.url_patterns) if isinstance(pattern, URLResolver) else [pattern.name]


def test_every_route_is_known():
    assert set(route_names(get_resolver().url_patterns)) == set(ROUTES) | OPEN | ANY_ACCOUNT


class Things:
    """Makes what a route's argument names. Drafts are the visitor's own."""

    def __init__(self, lead):
        self.lead = lead
        self.task = make_task(lead.project)
        make_plan(self.task)
        self.run = make_run(self.task, 1, screenshots=True)

    def argument(self, name, member):
        task, run = self.task, self.run
        match name:
            case "task":
                return task.pk
            case "bare task":
                return make_run(make_task(task.project)).task_id
            case "item":
                return submissions.run_item(run, "subgoals").pk
            case "run":
                return run.slug
            case "screenshot":
                return run.steps.get().before.slug
            case "labelling":
                return make_labelling(run, "1c").pk
            case "labelling draft":
                return drafts.start(member=member, run=run, plan=plans.current_plan(task), content=Content()).pk
            case "demonstration":
                rater = submissions.named_rater(task.project, "writer", "script")
                return save_demonstration(
                    task=task, rater=rater, actions=[{"text": "`WAIT`", "step": None}], cuts=[]
                ).pk
            case "demonstration draft":
                return drafting.start_draft(member=member, task=task).pk
            case "import":
                arguments = {"upload": "gone", "title": "runs.zip", "agent": ""}
                return Job.objects.create(
                    project=task.project, started_by=self.lead.user, kind=name, arguments=arguments
                ).pk
            case "export":
                job = exchange_jobs.start_export(member=self.lead, format="osworld-pro")
                jobs.run(job.pk)
                return job.pk


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("name", ROUTES)
def test_a_route_checks_project_and_role(name, client, client_of, annotator, reviewer, lead, outsider):
    method, least, *argument_names = ROUTES[name]
    things = Things(lead)

    def visit(visitor, member, project="study"):
        url = reverse(name, args=[project, *(things.argument(argument, member) for argument in argument_names)])
        return getattr(visitor, method)(
            url, **({"data": {}, "content_type": "application/json"} if method == "put" else {})
        )

    signed_out = visit(client, lead)
    assert signed_out.status_code == 403 if method == "put" else signed_out.url.startswith("/sign-in?next=")
    assert visit(client_of(outsider), lead).status_code == 404
    if argument_names:
        assert visit(client_of(outsider), lead, project="other").status_code == 404
    for member in (annotator, reviewer, lead):
        response = visit(client_of(member), member)
        # 400 is a route that let the visitor in and found their empty request wanting.
        assert response.status_code in ((200, 302, 400) if member.is_at_least(least) else (403, 404)), member
        assert "script-src 'self';" in response["Content-Security-Policy"]


@pytest.mark.parametrize("name", sorted(ANY_ACCOUNT))
def test_a_route_outside_projects_needs_an_account(name, client, db):
    assert client.post(reverse(name)).url.startswith("/sign-in")


def test_a_removed_account_is_signed_out(client_of, lead):
    client, token = client_of(lead), accounts.sign_in_token(lead.user)
    type(lead.user).objects.update(is_active=False)
    assert client.get("/p/study/").url.startswith("/sign-in")
    assert accounts.user_of_token(token) is None


def test_nul_in_an_address_is_refused(client_of, lead):
    assert client_of(lead).get("/p/study/runs?q=%00").status_code == 400
