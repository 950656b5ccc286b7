from functools import partial

import pytest
from django.test import Client
from django.utils import timezone

from annotate.submissions import named_rater
from projects.models import Invitation, Role, User
from stepmark.team import invitations, members
from tests.server import PASSWORD
from tests.team.racing import race


def link(lead, role=Role.ANNOTATOR, **options):
    return f"/p/study/join/{invitations.invite(by=lead, role=role, **options)}"


def join(address, name, password=PASSWORD):
    return Client().post(address, {"name": name, "password": password})


def test_a_newcomer_lands_in_the_project_with_the_links_role(client, lead):
    page = client.post(link(lead, Role.REVIEWER), {"name": "new", "password": PASSWORD}, follow=True)
    assert (page.request["PATH_INFO"], page.context["member"].role) == ("/p/study/", "reviewer")
    assert lead.project.events.last().text == "Joined by lead’s reviewer link for one person."


@pytest.mark.parametrize(("shared", "second"), [("", 404), ("yes", 302)])
def test_a_link_works_once_unless_it_is_for_several(client_of, lead, shared, second):
    made = client_of(lead).post("/p/study/team", {"role": "annotator", "days": 7, "shared": shared})
    address = made.context["invitation_link"]
    assert address.rpartition("/")[2] not in str([*Invitation.objects.values(), *lead.project.events.values()])
    assert [join(address, name).status_code for name in ("one", "two")] == [302, second]


def test_an_expired_revoked_or_misplaced_link_lets_nobody_in(client_of, lead, outsider):
    expired, revoked, good = link(lead, note="old"), link(lead, note="lost"), link(lead)
    Invitation.objects.filter(note="old").update(expires_at=timezone.now())
    client_of(lead).post(f"/p/study/team/invitations/{Invitation.objects.get(note='lost').pk}/revoke")
    assert {join(address, "new").status_code for address in (expired, revoked, good.replace("study", "other"))} == {404}


@pytest.mark.django_db(transaction=True)
def test_of_people_racing_for_a_link_one_gets_in(lead):
    invitation = invitations.find("study", invitations.invite(by=lead, role=Role.ANNOTATOR))
    assert race(*(partial(invitations.accept, invitation, User(username=f"new{n}")) for n in range(6))) == 1
    assert (User.objects.count(), lead.project.members.count()) == (2, 2)


@pytest.mark.django_db(transaction=True)
def test_of_people_racing_for_a_name_one_gets_it(lead):
    invitation = invitations.find("study", invitations.invite(by=lead, role=Role.ANNOTATOR, shared=True))
    assert race(*(partial(invitations.accept, invitation, User(username=name)) for name in ("new", "NEW"))) == 1


@pytest.mark.parametrize("name", ["LEAD", "imported", "Imported", "ｉmported", "elsewhere", "demo", "a b", "a\0", ""])
def test_a_name_that_is_taken_imported_or_malformed_leaves_the_link_unused(lead, outsider, name):
    named_rater(lead.project, "imported", "person")
    named_rater(outsider.project, "elsewhere", "person")
    assert join(link(lead), name).context["form"].errors
    assert (User.objects.count(), Invitation.objects.get().uses) == (2, 0)


def test_a_short_password_makes_no_account(lead):
    assert "password" in join(link(lead), "new", "short").context["form"].errors


def test_someone_with_an_account_signs_in_and_joins_with_it(client, lead, outsider):
    address = link(lead)
    client.post("/sign-in", {"username": "outsider", "password": PASSWORD, "next": address}, follow=True)
    assert lead.project.members.count() == 1  # Opening a link joins nobody.
    client.post(address)
    assert lead.project.members.get(user=outsider.user).role == "annotator"


def test_an_account_does_not_take_over_imported_work_by_joining(client_of, lead, outsider):
    named_rater(lead.project, "outsider", "person")
    assert client_of(outsider).post(link(lead)).status_code == 403
    assert lead.project.members.count() == 1


def test_a_link_does_not_change_a_members_role(client_of, lead, annotator):
    client_of(annotator).post(link(lead, Role.LEAD))
    annotator.refresh_from_db()
    assert (annotator.role, Invitation.objects.get().uses) == ("annotator", 0)


def test_a_removed_person_gets_back_by_no_link(client_of, lead, annotator):
    single, shared = link(lead), link(lead, shared=True)
    members.remove(annotator, by=lead)
    assert client_of(annotator).post(single).status_code == 403
    assert join(shared, "new-name").status_code == 404


def test_a_leads_links_end_with_their_role(lead, reviewer):
    address = link(lead, Role.LEAD)
    members.set_role(reviewer, Role.LEAD, by=lead)
    members.set_role(lead, Role.ANNOTATOR, by=reviewer)
    assert join(address, "new").status_code == 404
