import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exchange.formats import osworld_human
from exchange.formats.records import Place, TaskRecord
from tests.exchange.formats.samples import TASK_ID, read, write_lines

TASK = {"id": TASK_ID, "instruction": "Öffne es", "related_apps": ["gimp"], "evaluator": {"func": "check"}}
DEMONSTRATION = {"single-action": ["`CLICK` a", "`HOTEKY` b"], "grouped-action": [["`CLICK` a"], "`HOTEKY` b"]}


@pytest.fixture
def path(tmp_path: Path) -> Path:
    return tmp_path / "in" / "gimp" / f"{TASK_ID}.json"


def bare_task(domain: str, key: str) -> TaskRecord:
    return TaskRecord(Place(Path()), domain, key, "Do it")


def test_a_tasks_domain_is_the_folder_above(path: Path) -> None:
    found = read(write_lines(path, TASK))
    assert found.tasks == [TaskRecord(Place(path), "gimp", TASK_ID, "Öffne es", ("gimp",), original=TASK)]
    assert (found.demonstrations, found.problems) == ([], [])


def test_index_files_are_passed_over(path: Path) -> None:
    write_lines(path, TASK)
    write_lines(path.with_name("test_all.json"), {"gimp": [TASK_ID]})
    write_lines(path.with_name("args.json"), {"model": "alpha"})
    write_lines(path.with_name("all_result.json"), "{'gimp': {}}")
    found = read(path.parent)
    assert (len(found.tasks), found.problems) == (1, [])


@pytest.mark.parametrize("name", [f"{TASK_ID}.json", "rename-file.json"])
def test_a_broken_task_file_is_an_error_with_its_line(path: Path, name: str) -> None:
    write_lines(path.with_name(name), '{"id": "a",', '"instruction": oops}')
    assert read(path.parent).has_only("error", "not valid JSON", line=2)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"instruction": 5}, "must be text"),
        ({"instruction": "a" * 30_000}, "over 20,000 characters"),
        ({"related_apps": ["a" * 300]}, "over 255 characters"),
        ({"human-ground-truth": {"single-action": []}}, "must hold the lists"),
        (
            {"human-ground-truth": {"single-action": ["a"], "grouped-action": [["a", 2]]}},
            "Action 2 of “grouped-action”",
        ),
    ],
)
def test_a_task_of_the_wrong_shape_is_refused_whole(path: Path, change: dict[str, object], cause: str) -> None:
    found = read(write_lines(path, TASK | change))
    assert not found.tasks
    assert found.has_only("error", cause)


def test_an_id_that_differs_from_the_files_name_is_a_warning(path: Path) -> None:
    found = read(write_lines(path, TASK | {"id": "copied"}))
    assert found.tasks[0].key == TASK_ID
    assert found.has_only("warning", "“copied”")


def test_numbers_that_no_database_stores_become_null(path: Path) -> None:
    (task,) = read(write_lines(path, '{"instruction": "a", "config": [NaN, 1e999]}')).tasks
    assert task.original == {"instruction": "a", "config": [None, None]}


def test_a_file_is_written_back_as_equal_json_defects_and_all(path: Path, tmp_path: Path) -> None:
    published = TASK | {"human-ground-truth": DEMONSTRATION}
    found = read(write_lines(path, published))
    osworld_human.write(tmp_path / "out", [(found.tasks[0], found.demonstrations[0].published)])
    assert json.loads((tmp_path / "out" / "gimp" / path.name).read_text("ascii")) == published


def test_ids_that_differ_only_in_case_get_files_that_differ_everywhere(tmp_path: Path) -> None:
    osworld_human.write(tmp_path, [(bare_task("os", key), DEMONSTRATION) for key in ("a", "A")])
    assert len({path.name.lower() for path in tmp_path.rglob("*.json")}) == 2


def test_one_task_given_twice_is_not_silently_overwritten(tmp_path: Path) -> None:
    with pytest.raises(ValueError, match="more than once"):
        osworld_human.write(tmp_path, [(bare_task("os", "a"), DEMONSTRATION)] * 2)


NAMES = st.sampled_from(["..", "../a", "/a", "a\\b", "C:a", "_", "%5F", ".a", "CON", "a", "A", "a.", "__MACOSX", "é"])


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(names=st.sets(st.tuples(NAMES | st.just(""), NAMES | st.just("é" * 255)), min_size=1, max_size=6))
def test_any_domain_and_id_stay_inside_and_read_back(
    tmp_path_factory: pytest.TempPathFactory, names: set[tuple[str, str]]
) -> None:
    out = tmp_path_factory.mktemp("human")
    osworld_human.write(out, [(bare_task(*name), DEMONSTRATION) for name in sorted(names)])
    found = read(out)
    assert len(list(out.glob("*/*.json"))) == len(names)
    assert ({(task.domain, task.key) for task in found.tasks}, found.problems) == (names, [])
