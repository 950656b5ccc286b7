from itertools import count

import pytest

from exchange.exporting import export_project
from exchange.importing import import_paths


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
