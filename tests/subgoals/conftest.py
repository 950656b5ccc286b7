import pytest

from tests.study import make_plan, make_run, make_task


@pytest.fixture
def planned_run(project):
    """Six steps with screenshots, and three subgoals."""
    task = make_task(project)
    make_plan(task, 3)
    return make_run(task, 6, screenshots=True)
