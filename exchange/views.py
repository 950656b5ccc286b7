from uuid import UUID

from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBadRequest, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_POST, require_safe

from annotate import labellings
from demonstrations.choosing import chosen
from exchange import jobs, uploads
from exchange.exporting import WRITERS
from projects import limits
from projects.access import member_view
from projects.models import Job, Member, Role
from projects.refusals import Refused
from projects.text import storable

JOBS_LISTED = 20


@require_safe
@member_view(Role.LEAD)
def import_page(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "exchange/import.html", {**_history(member, "import"), "limits": limits})


@csrf_exempt  # Checked below, once the member is known and the files have somewhere to go.
@require_POST
@member_view(Role.LEAD)
def upload(request: HttpRequest, member: Member) -> HttpResponseBase:
    received = uploads.Upload()

    @csrf_protect
    def start(request: HttpRequest) -> HttpResponse:
        agent = storable(request.POST.get("agent", "")).strip()
        job = jobs.start_import(member=member, upload=received, agent=agent)
        return JsonResponse({"url": reverse("import-job", args=[member.project.name, job.pk])}, status=201)

    response = None
    try:
        uploads.receive(request, received)
        response = start(request)
    except Refused as refusal:
        response = JsonResponse({"detail": str(refusal)}, status=400)
    finally:
        if response is None or response.status_code != 201:
            received.remove()
    return response


@member_view(Role.LEAD)
def export_page(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if request.method == "POST":
        if request.POST.get("format") not in WRITERS:
            return HttpResponseBadRequest("There is no such format.", content_type="text/plain")
        return redirect("export-job", project.name, jobs.start_export(member=member, format=request.POST["format"]).pk)
    held = {
        "tasks": project.tasks.count(),
        "runs": project.runs.count(),
        "screenshots": project.screenshots.count(),
        "labellings": labellings.standing(project).count(),
    }
    return render(request, "exchange/export.html", {**_history(member, "export"), **held, "choice": chosen(project)})


@require_safe
@member_view(Role.LEAD)
def job_page(request: HttpRequest, member: Member, kind: str, job: UUID) -> HttpResponse:
    found = get_object_or_404(_jobs(member, kind), pk=job)
    template = "exchange/job_state.html" if request.headers.get("HX-Request") else "exchange/job.html"
    return render(request, template, {"job": found, "download": jobs.download(found)})


@require_safe
@member_view(Role.LEAD)
def download(request: HttpRequest, member: Member, job: UUID) -> FileResponse:
    found = get_object_or_404(_jobs(member, "export"), pk=job)
    if (path := jobs.download(found)) is None:
        raise Http404
    name = f"{member.project.name}-{found.arguments['format']}-{found.created_at:%Y-%m-%d}.zip"
    response = FileResponse(path.open("rb"), as_attachment=True, filename=name)
    response.block_size = limits.MIB
    return response


def _jobs(member: Member, kind: str) -> QuerySet[Job]:
    return member.project.jobs.filter(kind=kind).select_related("started_by").order_by("-created_at")


def _history(member: Member, kind: str) -> dict[str, object]:
    listed = list(_jobs(member, kind)[:JOBS_LISTED])
    return {
        "kind": kind,
        "history": [(job, jobs.download(job)) for job in listed],
        "is_busy": not all(job.has_ended for job in listed),
    }
