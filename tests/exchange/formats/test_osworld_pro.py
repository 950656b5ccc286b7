import json
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotate.labels import StepLabel, Target
from exchange.formats import osworld_pro
from exchange.formats.osworld_pro_layout import schemas
from exchange.formats.records import (
    LabellingRecord,
    Place,
    PlanRecord,
    RunRecord,
    ScreenshotRecord,
    StepRecord,
    SubgoalRecord,
    TaskRecord,
)
from tests.exchange.formats.samples import Found, read, write_image, write_lines
from trajectories.actions import Action

PUBLISHED = Path(__file__).parents[3] / "docs" / "schema"
NOWHERE = Place(Path())
IMAGE = ScreenshotRecord(Path("images/ab12.png"), "png", 8, 6)
PLANS = PlanRecord(1, (SubgoalRecord("Old", "k"),)), PlanRecord(3, (SubgoalRecord("New", "k", "gimp", False),))
TASK = TaskRecord(NOWHERE, "gimp", "t", "Öffne es", ("gimp",), "Images", {"id": "t", "config": [None]}, PLANS)
CLICK = Action(type="click", x=1.5, y=2, keys=("ctrl",))
STEP = StepRecord(1, (CLICK,), "raw", "why\u2028", None, IMAGE, datetime(2025, 1, 2, 3, 4, 5, 6, UTC), {"tokens": 7})
RUN = RunRecord(NOWHERE, "gimp", "t", "alpha", (STEP, STEP), 0.5, "Open it", "r", 2, ("Crashed",))
LABEL = StepLabel(index=2, errors=("click",), targets=(Target(subgoal=1, completed=True),), note="Late")
LABELLING = LabellingRecord(NOWHERE, "r", "ann", (LABEL,), "script", True, True, True, "mine", 2, 1, {"safe": None})

TASK_LINE = {"task_id": "t", "instruction": None, "domain": "os", "subgoals": [{"id": 1, "text": "Open"}]}
RUN_LINE = {"run_id": "r", "task_id": "t", "agent": "alpha", "steps": [{"index": 1}, {"index": 2}]}
LABEL_LINE = {"run_id": "r", "rater": "ann", "steps": [{"index": 1, "targets": [{"subgoal": 1}]}]}


@pytest.fixture
def dataset(tmp_path: Path) -> Path:
    """The least that a reader needs."""
    write_lines(tmp_path / "manifest.json", {"format": "stepmark-osworld-pro", "version": 1})
    write_lines(tmp_path / "tasks.jsonl", TASK_LINE)
    write_lines(tmp_path / "runs.jsonl", RUN_LINE)
    write_lines(tmp_path / "labels.jsonl", LABEL_LINE)
    return tmp_path


def round_trip(out: Path, task: TaskRecord, run: RunRecord, labelling: LabellingRecord) -> Found:
    osworld_pro.write(out, [task], [run], [labelling])
    write_image(out / IMAGE.path)
    return read(out)


def test_a_round_trip_loses_nothing(tmp_path: Path) -> None:
    found = round_trip(tmp_path, TASK, RUN, LABELLING)
    step = replace(STEP, after=replace(IMAGE, path=tmp_path / IMAGE.path))
    assert replace(found.tasks[0], place=NOWHERE) == TASK
    assert replace(found.run, place=NOWHERE) == replace(RUN, steps=(step, step))
    assert replace(found.labellings[0], place=NOWHERE) == LABELLING


@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(text=st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1), score=st.none() | st.floats(0, 1))
def test_any_text_and_score_survive(tmp_path_factory: pytest.TempPathFactory, text: str, score: float | None) -> None:
    task = TaskRecord(NOWHERE, text, text, text)
    run = RunRecord(
        NOWHERE, text, text, text, (StepRecord(1, (Action(type="type", text=text),), text),), score, key="r"
    )
    found = round_trip(tmp_path_factory.mktemp("pro"), task, run, LabellingRecord(NOWHERE, "r", text, ()))
    assert (replace(found.tasks[0], place=NOWHERE), replace(found.run, place=NOWHERE)) == (task, run)


def test_the_files_do_not_depend_on_the_order_of_stored_keys(tmp_path: Path) -> None:
    for name, original in (("one", {"a": 1, "b": 2}), ("two", {"b": 2, "a": 1})):
        osworld_pro.write(tmp_path / name, [replace(TASK, original=original)], [], [])
    assert (tmp_path / "one/tasks.jsonl").read_bytes() == (tmp_path / "two/tasks.jsonl").read_bytes()


def test_the_published_schema_is_current() -> None:
    published = {path.name: json.loads(path.read_text("utf-8")) for path in PUBLISHED.glob("osworld-pro-*")}
    assert published == schemas(), "Run: python -m exchange.formats.osworld_pro_layout docs/schema"


@pytest.mark.parametrize("name", ["manifest.json", "tasks.jsonl", "runs.jsonl", "labels.jsonl"])
def test_written_and_minimal_files_meet_the_published_schema(dataset: Path, name: str) -> None:
    osworld_pro.write(dataset / "out", [TASK], [RUN], [LABELLING])
    schema = json.loads((PUBLISHED / f"osworld-pro-{Path(name).stem}.schema.json").read_text("utf-8"))
    for folder in (dataset, dataset / "out"):
        (line,) = (folder / name).read_text("utf-8").splitlines()
        jsonschema.validate(json.loads(line), schema)


def test_what_is_left_out_has_its_default(dataset: Path) -> None:
    found = read(dataset)
    label = StepLabel(index=1, targets=(Target(subgoal=1, feasible=True, progress=False),))
    assert found.tasks[0].plans == (PlanRecord(None, (SubgoalRecord("Open"),)),)
    assert found.run.steps == (StepRecord(1, (), ""), StepRecord(2, (), ""))
    assert (found.run.domain, found.problems) == ("os", [])
    assert replace(found.labellings[0], place=NOWHERE) == LabellingRecord(NOWHERE, "r", "ann", (label,))


def test_lines_written_from_a_data_frame_are_read(dataset: Path) -> None:
    write_lines(dataset / "runs.jsonl", RUN_LINE | {"run_id": 7, "trial": 2.0, "remarks": None, "score": float("nan")})
    run = read(dataset).run
    assert (run.key, run.trial, run.remarks, run.score) == ("7", 2, (), None)


def test_null_in_a_label_and_spaces_round_a_rater_change_nothing(dataset: Path) -> None:
    clean = read(dataset)
    steps = [{"index": 1, "note": None, "targets": [{"subgoal": 1, "feasible": None}]}]
    write_lines(dataset / "labels.jsonl", LABEL_LINE | {"rater": " ann", "steps": steps})
    assert read(dataset) == clean


def test_a_json_list_in_place_of_lines_is_one_error(dataset: Path) -> None:
    write_lines(dataset / "labels.jsonl", json.dumps([LABEL_LINE], indent=2))
    assert read(dataset).has_only("error", "one JSON object a line")


def test_any_of_its_files_stands_for_the_dataset(dataset: Path) -> None:
    assert read(dataset / "labels.jsonl") == read(dataset)


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("tasks", TASK_LINE, "already has the task"),
        ("tasks", {"task_id": "u"}, "“instruction” is missing"),
        ("tasks", TASK_LINE | {"subgoals": [{"id": 2, "text": "a"}]}, "2 stands where 1 should"),
        ("tasks", TASK_LINE | {"earlier_plans": [{"plan_version": 1, "subgoals": []}]}, "below the task's"),
        ("runs", RUN_LINE, "already has the run"),
        ("runs", "{", "not valid JSON"),
        ("runs", RUN_LINE | {"steps": [{"index": 2}, {"index": 1}]}, "2 stands where 1 should"),
        ("runs", RUN_LINE | {"score": 85}, "“score”"),
        ("runs", RUN_LINE | {"run_id": "s", "steps": [{"index": 1, "after": "images/../../a.png"}]}, "outside"),
        ("labels", LABEL_LINE | {"run_id": "s"}, "“s” is not in runs.jsonl"),
        ("labels", LABEL_LINE | {"steps": [{"index": 3}]}, "ends at step 2"),
        ("labels", LABEL_LINE | {"steps": [{"index": 2}, {"index": 2}]}, "2 follows 2"),
        ("labels", LABEL_LINE | {"steps": [{"index": 1, "targets": [{"subgoal": 2}]}]}, "names subgoal 2"),
    ],
)
def test_a_bad_line_is_refused_and_the_rest_is_read(dataset: Path, name: str, line: Any, cause: str) -> None:
    path = dataset / f"{name}.jsonl"
    write_lines(path, path.read_text().strip(), line)
    found = read(dataset)
    assert (len(found.tasks), len(found.runs), len(found.labellings)) == (1, 1, 1)
    assert found.has_only("error", cause, line=2)


def test_a_run_needs_a_domain_where_two_tasks_have_its_id(dataset: Path) -> None:
    write_lines(dataset / "tasks.jsonl", TASK_LINE, TASK_LINE | {"domain": "chrome"})
    write_lines(dataset / "runs.jsonl", RUN_LINE | {"domain": "chrome"}, RUN_LINE | {"run_id": "s"})
    assert read(dataset).has_only("error", "needs a “domain”", line=2)


def test_a_linked_images_folder_is_outside_the_dataset(dataset: Path, tmp_path_factory: pytest.TempPathFactory) -> None:
    (dataset / "images").symlink_to(tmp_path_factory.mktemp("elsewhere"))
    write_lines(dataset / "runs.jsonl", RUN_LINE | {"steps": [{"index": 1, "after": "images/a.png"}]})
    assert not read(dataset).runs


def test_a_later_version_is_refused_whole(dataset: Path) -> None:
    write_lines(dataset / "manifest.json", {"format": "stepmark-osworld-pro", "version": 2})
    found = read(dataset)
    assert not found.tasks
    assert found.has_only("error", "version 2")


def test_a_missing_manifest_is_a_warning(dataset: Path) -> None:
    (dataset / "manifest.json").unlink()
    found = read(dataset)
    assert found.runs
    assert found.has_only("warning", "no manifest")
