import json

import pytest

from projects.models import Project
from tests.exchange.files import REAL_DATA, contents, stored

pytestmark = [pytest.mark.real_data, pytest.mark.skipif(not REAL_DATA.exists(), reason="../shared/data is absent")]

HUMAN = REAL_DATA / "osworld-human"
RUNS = REAL_DATA / "osworld-runs", REAL_DATA / "osworld-logs"


def as_json(folder):
    return {name: json.loads(content) for name, content in contents(folder).items()}


def test_osworld_human_is_written_back_equal(load, export):
    summary = load(HUMAN)
    assert (stored(summary), summary.errors) == ({"tasks": 369, "demonstrations": 369}, [])
    assert as_json(export("osworld-human")) == as_json(HUMAN)


def test_the_real_runs_join_their_tasks_and_come_back(project, load, export):
    summary = load(*RUNS)
    assert (summary.runs, summary.steps, summary.errors) == (371, 11_041, [])
    load(HUMAN)
    assert not project.tasks.filter(placeholder=True).exists()

    first, empty = export(), Project.objects.create(name="empty")
    load(first, into=empty)
    assert contents(export(source=empty)) == contents(first)
    assert stored(load(*RUNS, into=empty)) == {}


def test_agent_reward_bench_is_read_as_it_is(project, load):
    summary = load(REAL_DATA / "agent-reward-bench")
    assert (stored(summary), summary.problems) == ({"runs": 1302, "labellings": 1408}, [])
    assert sorted(project.raters.values_list("name", flat=True)) == list("ABCDEFGH")
    assert [each["type"] for each in project.protocols.get().questions] == ["choice", "yes_no", "ordinal", "yes_no"]
