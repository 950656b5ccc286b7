"""The pages on which a lead sets up gold."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from annotate import gold, submissions
from annotate.models import Assignment, Queue, WorkItem
from annotate.queue import queues
from projects.access import member_view
from projects.models import Member, Role
from projects.refusals import Refused
from stepmark.pages.listing import list_rows
from stepmark.quality import marking
from stepmark.quality.candidates import candidates
from stepmark.quality.choosing import chosen_queue
from stepmark.quality.gold_forms import DrawForm, MarkForm, SettingsForm


@member_view(Role.LEAD)
@require_safe
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    offered = [queue for queue in queues(member.project) if queue.kind == WorkItem.Kind.LABELLING]
    queue = chosen_queue(request, offered, offered[0])
    marked = list(_listed(queue).exclude(gold="").order_by("position", "pk"))
    submitted = Assignment.objects.filter(item__in=marked, state=Assignment.State.SUBMITTED).exclude(gold="")
    done = Counter(submitted.values_list("item", flat=True))
    for item in marked:
        item.done = done[item.pk]
    qualifying = [item for item in marked if item.gold == WorkItem.Gold.QUALIFYING]
    context = {
        "queues": offered,
        "queue": queue,
        "qualifying": qualifying,
        "hidden": [item for item in marked if item.gold == WorkItem.Gold.HIDDEN],
        "free": gold.finals(queue).filter(gold="", hindrance="").count(),
        "candidates": candidates(queue),
        "form": SettingsForm(
            initial={"gold_share": round(100 * queue.gold_share), "pass_mark": round(100 * queue.pass_mark)}
        ),
    }
    return render(request, "quality/gold.html", context)


@member_view(Role.LEAD)
@require_safe
def choose(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    queue = _find_queue(member, pk)
    listing = list_rows(
        request,
        _listed(queue).filter(gold="", hindrance=""),
        searched=["run__instruction", "run__task__instruction", "run__task__key", "run__agent__name"],
        filters=[],
        sorts={"task": ["position"], "steps": ["run__step_count"]},
        last=["pk"],
    )
    return render(request, "quality/gold_choose.html", {"queue": queue, "listing": listing, "page": listing.page})


@member_view(Role.LEAD)
@require_POST
def mark(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    queue = _find_queue(member, pk)
    return _act(request, queue, MarkForm, lambda **fields: marking.mark(member=member, queue=queue, **fields))


@member_view(Role.LEAD)
@require_POST
def draw(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    queue = _find_queue(member, pk)
    return _act(request, queue, DrawForm, lambda **fields: marking.draw(member=member, queue=queue, **fields))


@member_view(Role.LEAD)
@require_POST
def configure(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    queue = _find_queue(member, pk)

    def save(gold_share: int, pass_mark: int) -> str:
        marking.configure(member=member, queue=queue, gold_share=gold_share / 100, pass_mark=pass_mark / 100)
        return "Saved."

    return _act(request, queue, SettingsForm, save)


@member_view(Role.LEAD)
@require_POST
def admit(request: HttpRequest, member: Member, pk: int, member_pk: int) -> HttpResponse:
    queue = _find_queue(member, pk)
    rater = submissions.rater_of(get_object_or_404(Member, project=member.project, pk=member_pk))
    marking.admit(member=member, queue=queue, rater=rater)
    messages.success(request, f"{rater} may now take ordinary items.")
    return _back(queue)


def _find_queue(member: Member, pk: int) -> Queue:
    return get_object_or_404(member.project.queues, kind=WorkItem.Kind.LABELLING, pk=pk)


def _listed(queue: Queue) -> QuerySet[Any]:
    related = gold.finals(queue).select_related("run__task", "run__agent", "final__item__project")
    return related.defer("run__task__original")


def _act(request: HttpRequest, queue: Queue, form_class: type[forms.Form], act: Callable[..., str]) -> HttpResponse:
    form = form_class(request.POST)
    for name, errors in form.errors.items():
        messages.error(request, f"{form[name].label}: {errors[0]}")
    try:
        if form.is_valid():
            messages.success(request, act(**form.cleaned_data))
    except Refused as refusal:
        messages.error(request, str(refusal))
    return _back(queue)


def _back(queue: Queue) -> HttpResponse:
    return redirect(reverse("gold", args=[queue.project.name], query={"queue": str(queue.pk)}))
