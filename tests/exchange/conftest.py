from itertools import count

import pytest

from exchange.exporting import export_project
from exchange.importing import import_paths
from projects.models import Project
from tests.exchange.files import contents, read_lines, stored


@pytest.fixture
def fresh(tmp_path):
    """Gives a new folder's path each time."""
    numbers = count(1)
    return lambda: tmp_path / f"{next(numbers)}-results"


@pytest.fixture
def load(project):
    return lambda *paths, into=project, **options: import_paths(project=into, paths=paths, **options)


@pytest.fixture
def export(project, fresh):
    def exported(format="osworld-pro", source=project):
        export_project(project=source, format=format, out=(out := fresh()))
        return out

    return exported


@pytest.fixture
def comes_back(load, export):
    """Checks the project's round trip, and that the export adds nothing to the project itself."""

    def check():
        first, empty = export(), Project.objects.create(name="empty")
        assert load(first, into=empty).problems == []
        assert contents(export(source=empty)) == contents(first)
        again = load(first)
        assert (stored(again), again.problems) == ({}, [])
        return read_lines(first / "labels.jsonl")

    return check
