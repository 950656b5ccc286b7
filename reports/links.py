"""Links from a report to the pages behind its figures."""

from collections.abc import Sequence

from django.urls import reverse

from projects.models import Project
from reports.report import Link


def link(route: str, project: Project, *arguments: object, **query: str | Sequence[str]) -> Link:
    return lambda: reverse(route, args=[project.name, *arguments], query=query)
