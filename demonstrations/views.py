from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from annotate import drafts, submissions
from annotate.models import Draft, WorkItem
from demonstrations import choosing, drafting, listing, showing
from demonstrations.models import Demonstration
from projects.access import member_view
from projects.models import Member, Role
from projects.refusals import Refused
from trajectories.models import Run, Task

PAGE_SIZE = 50


def find_task(member: Member, pk: int) -> Task:
    return get_object_or_404(Task, project=member.project, pk=pk)


def find_demonstration(member: Member, pk: int) -> Demonstration:
    found = Demonstration.objects.select_related("task", "submission__rater", "submission__item")
    return get_object_or_404(found, task__project=member.project, pk=pk)


def find_draft(member: Member, draft_id: UUID) -> Draft:
    own = Draft.objects.filter(rater__project=member.project, rater__user=member.user)
    found = own.select_related("item__task", "corrects__rater")
    return get_object_or_404(found, pk=draft_id, item__kind=WorkItem.Kind.DEMONSTRATION)


@member_view()
@require_safe
def index(request: HttpRequest, member: Member) -> HttpResponse:
    search, domain, defect = (request.GET.get(name, "") for name in ("q", "domain", "defect"))
    standing = choosing.standing(member.project)
    narrowed = listing.narrowed(standing, search=search, domain=domain)
    found = listing.with_defect(narrowed, defect)
    page = Paginator(found.order_by("task__domain", "task__key", "pk"), PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "filters": {"q": search, "domain": domain, "defect": defect},
        "domains": standing.exclude(task__domain="")
        .values_list("task__domain", flat=True)
        .order_by("task__domain")
        .distinct(),
        "kinds": listing.kind_choices(narrowed, defect),
        "totals": listing.totals(found),
        "page": page,
        "rows": [(row, listing.named_defects(row)) for row in page],
    }
    return render(request, "demonstrations/index.html", context)


@member_view()
@require_safe
def of_task(request: HttpRequest, member: Member, task_id: int) -> HttpResponse:
    task = find_task(member, task_id)
    rivals = list(choosing.standing(member.project).filter(task=task).order_by("pk"))
    context = {
        "task": task,
        "rows": [(rival, listing.named_defects(rival)) for rival in rivals],
        "undecided": rivals and not choosing.pick(rivals),
        "draft": drafting.unfinished(member, task),
        # In the order of their slugs, which says nothing of the agent.
        "runs": task.runs.select_related("agent").order_by("slug"),
    }
    return render(request, "demonstrations/of_task.html", context)


@member_view()
@require_safe
def show(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    demonstration = find_demonstration(member, pk)
    submissions.note_shown(member, demonstration.submission)
    rivals = list(choosing.standing(member.project).filter(task=demonstration.task))
    context = {
        "demonstration": demonstration,
        "task": demonstration.task,
        "groups": showing.shown_groups(demonstration),
        "defects": listing.named_defects(demonstration),
        "successor": Demonstration.objects.filter(submission__replaces=pk).first(),
        "stands": demonstration in rivals,
        "picked": choosing.pick(rivals),
    }
    return render(request, "demonstrations/show.html", context)


@member_view(Role.REVIEWER)
@require_POST
def make_final(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    demonstration = find_demonstration(member, pk)
    try:
        choosing.make_final(demonstration)
        messages.success(request, f"The demonstration by {demonstration.submission.rater} is now the final one.")
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect("task", member.project.name, demonstration.task_id)


@member_view()
@require_http_methods(["GET", "POST"])
def new(request: HttpRequest, member: Member, task_id: int) -> HttpResponse:
    task = find_task(member, task_id)
    run = get_object_or_404(task.runs, slug=slug) if (slug := request.GET.get("run")) else None
    return _open_editor(request, member, task, run=run)


@member_view()
@require_http_methods(["GET", "POST"])
def edit(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    demonstration = find_demonstration(member, pk)
    if not choosing.standing(member.project).filter(pk=pk).exists():
        return redirect("demonstration-show", member.project.name, pk)
    return _open_editor(request, member, demonstration.task, edits=demonstration)


def _open_editor(
    request: HttpRequest, member: Member, task: Task, *, edits: Demonstration | None = None, run: Run | None = None
) -> HttpResponse:
    """A person has one draft a task. If theirs is of something else, they are asked, and a POST discards it."""
    draft = drafting.unfinished(member, task)
    if draft and not drafting.has_origin(draft, edits=edits, run=run):
        if request.POST.get("discard") != str(draft.pk):
            return render(request, "demonstrations/unfinished.html", {"task": task, "draft": draft})
        drafts.set_aside(draft)
    try:
        draft = drafting.start_draft(member=member, task=task, edits=edits, run=run)
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("task", member.project.name, task.pk)
    return redirect("demonstration-draft", member.project.name, draft.pk)


@member_view()
@require_safe
@never_cache
def editor(request: HttpRequest, member: Member, draft_id: UUID) -> HttpResponse:
    draft = find_draft(member, draft_id)
    if draft.closed:
        return _leave(member, draft)
    context = {"draft": draft, "task": draft.item.task, "data": showing.editor_data(draft, member.project)}
    return render(request, "demonstrations/editor.html", context)


@member_view()
@require_POST
def discard(request: HttpRequest, member: Member, draft_id: UUID) -> HttpResponse:
    draft = find_draft(member, draft_id)
    drafts.set_aside(draft)
    return _leave(member, draft)


def _leave(member: Member, draft: Draft) -> HttpResponse:
    if shown := draft.submission_id or draft.corrects_id:
        return redirect("demonstration-show", member.project.name, shown)
    return redirect("task", member.project.name, draft.item.task_id)
