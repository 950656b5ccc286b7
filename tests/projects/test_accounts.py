from datetime import timedelta

import pytest

from projects import accounts
from projects.models import Project, Role
from projects.refusals import Refused


def test_a_link_signs_in_until_the_password_changes(client, lead):
    link = f"/sign-in/{accounts.sign_in_token(lead.user)}"
    assert client.get(link).url == "/p/study/"
    accounts.add_member(project=lead.project, name="lead", role=Role.LEAD, password="another long password")
    assert client.get(link).url == "/sign-in"


def test_a_link_expires_and_cannot_be_made_up(lead, monkeypatch):
    token = accounts.sign_in_token(lead.user)
    assert (accounts.user_of_token(token), accounts.user_of_token(token[:-2])) == (lead.user, None)
    monkeypatch.setattr(accounts, "LINK_LIFE", timedelta(seconds=-1))
    assert accounts.user_of_token(token) is None


@pytest.mark.parametrize(("name", "password"), [("ok", "short"), ("two words", "a long enough password"), ("", None)])
def test_a_bad_name_or_password_adds_nobody(project, name, password):
    with pytest.raises(Refused):
        accounts.add_member(project=project, name=name, role=Role.LEAD, password=password)
    assert not project.members.exists()


def test_adding_a_member_again_changes_the_role(annotator):
    accounts.add_member(project=annotator.project, name="Annotator", role=Role.REVIEWER)
    assert annotator.project.members.get().role == "reviewer"


def test_only_a_stores_one_person_leads_new_projects_unasked(lead):
    assert accounts.ensure_project("first").members.get().user == lead.user
    accounts.add_member(project=lead.project, name="colleague", role=Role.ANNOTATOR)
    assert not accounts.ensure_project("second").members.exists()


def test_a_command_reads_the_only_project_but_does_not_guess_among_several(project):
    assert accounts.find_project(None) == project
    Project.objects.create(name="more")
    with pytest.raises(Refused, match="more, study"):
        accounts.find_project(None)


def test_only_a_lead_starts_a_project(client_of, lead, reviewer):
    assert [client_of(member).post("/", {"name": "new"}).status_code for member in (reviewer, lead)] == [403, 302]
    assert Project.objects.get(name="new").members.get().user == lead.user
