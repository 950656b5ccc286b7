import errno
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from exchange.transactions import Writer, rehearsal
from projects.models import Project
from tests import study
from tests.exchange.files import (
    label_line,
    png,
    pressed,
    run_line,
    said,
    stored,
    write_dataset,
    write_lines,
    write_run,
    write_task,
)

ERROR = {"Error": "The machine did not start."}


def test_a_run_is_stored_with_its_screenshots_unchanged(project, load, fresh):
    assert stored(load(write_run(fresh(), "ab", score=1))) == {"runs": 1, "steps": 2, "screenshots": 2}
    first, second = project.runs.get(score=1).steps.all()
    assert (first.before, second.before) == (None, first.after)
    assert Path(default_storage.path(first.after.storage_name)).read_bytes() == png("True a")


def test_importing_twice_adds_nothing(load, fresh):
    load(write_run(fresh()))
    again = load(write_run(fresh()))
    assert (stored(again), again.problems) == ({}, [])


def test_a_different_log_is_a_further_trial_and_labels_stay_put(project, load, fresh):
    load(write_dataset(fresh()))
    load(write_run(fresh(), "axc"))
    assert pressed(project) == ["abc", "axc"]
    assert project.runs.get(labellings__isnull=False).trial == 1


def test_like_logs_with_other_screens_are_two_runs(load, fresh):
    assert load(write_run(fresh()), write_run(fresh(), images="others")).runs == 2


def test_a_grown_log_extends_its_run(project, load, fresh):
    load(write_run(fresh(), "ab"))
    assert stored(load(write_run(fresh(), "abcd", score=1))) == {"steps": 2, "screenshots": 2}
    assert pressed(project) == ["abcd"]
    assert project.runs.values_list("step_count", "score").get() == (4, 1)


def test_an_older_copy_adds_nothing(project, load, fresh):
    load(write_run(fresh(), "abcd"))
    assert stored(load(write_run(fresh(), "ab", score=0))) == {}
    assert project.runs.get().score is None


@pytest.mark.parametrize("earlier", ["ab", "abcd"])
@pytest.mark.parametrize("order", [1, -1])
def test_two_folders_are_two_runs_even_if_one_starts_the_other(project, load, fresh, earlier, order):
    load(write_run(fresh(), earlier))
    load(*[write_run(fresh(), "ab"), write_run(fresh(), "abcd")][::order])
    assert pressed(project) == [earlier, "abcd" if earlier == "ab" else "ab"]


def test_like_logs_of_two_stated_trials_are_two_runs(load, fresh):
    folders = [write_run(fresh(), at=f"agent-a/os/t1/trial_{n}") for n in (1, 2)]
    assert (load(*folders).runs, load(*folders).runs) == (2, 0)


def test_a_taken_trial_number_is_replaced_once(project, load, fresh):
    load(write_run(fresh(), "ab"))
    assert "stored as trial 2" in said(load(write_run(fresh(), "x", at="agent-a/os/t1/trial_1")))
    load(write_run(fresh(), "xy", at="agent-a/os/t1/trial_1"))
    assert pressed(project) == ["ab", "xy"]


def test_a_log_of_errors_is_not_the_start_of_another(project, load, fresh):
    failed = write_lines(fresh() / "agent-a/os/t1/traj.jsonl", [ERROR])
    assert [load(folder).runs for folder in (failed, write_run(fresh()), failed)] == [1, 1, 0]


def test_late_screenshots_and_score_are_filled_in(project, load, fresh):
    load(write_run(fresh(), images=False))
    assert stored(load(write_run(fresh(), score=0.5))) == {"screenshots": 3}
    assert project.runs.get(score=0.5).steps.filter(before__isnull=False, after__isnull=False).count() == 2


def test_a_changed_score_is_reported_not_taken(project, load, fresh):
    load(write_run(fresh(), score=1))
    assert "stored score is 1, not 0" in said(load(write_run(fresh(), score=0)))
    assert project.runs.get().score == 1


@pytest.mark.parametrize("together", [False, True])
def test_a_log_fills_a_run_that_a_dataset_made(project, load, fresh, together):
    paths = write_dataset(fresh(), runs=[run_line("")]), write_run(fresh())
    for some in [paths] if together else zip(paths):
        load(*some)
    assert pressed(project) == ["abc"]
    assert project.runs.get(key="r1").labellings.count() == 1


def test_a_log_too_short_for_the_waiting_labels_is_another_run(project, load, fresh):
    load(write_dataset(fresh(), runs=[run_line("")], labels=[label_line(index=9)]))
    load(write_run(fresh()))
    assert pressed(project) == ["", "abc"]


def test_every_store_gives_a_log_the_same_id(project, outsider, load, fresh):
    load(write_run(fresh()))
    load(write_run(fresh()), into=outsider.project)
    assert project.runs.get().key == outsider.project.runs.get().key


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.text("ab", min_size=1, max_size=3), min_size=1, max_size=3), min_size=1, max_size=3))
def test_whatever_the_order_no_log_is_lost_or_doubled(project, load, imports):
    with tempfile.TemporaryDirectory() as root, rehearsal():
        for number, logs in enumerate(imports):
            folders = [write_run(Path(root, f"{number}-{n}"), keys, images=False) for n, keys in enumerate(logs)]
            load(*folders)
            assert stored(load(*folders)) == {}
            assert len(pressed(project)) >= len(set(logs))
        runs = pressed(project)
        assert len(set(runs)) == len(runs)
        assert all(any(run.startswith(keys) for run in runs) for logs in imports for keys in logs)


def test_a_bad_run_is_refused_and_the_others_are_stored(project, load, fresh):
    root = fresh()
    write_run(root)
    bad = write_run(root, at="agent-a/os/t0") / "traj.jsonl"
    bad.write_text("{oops\n" + bad.read_text())
    summary = load(root)
    assert summary.runs == project.tasks.count() == 1
    assert [(error.place.path, error.place.line) for error in summary.errors] == [(bad, 1)]


def test_a_full_disk_stops_the_import_and_leaves_nothing_half_done(project, load, fresh, settings, monkeypatch):
    def no_space(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", no_space)
    assert "No space left" in said(load(write_run(fresh())))
    assert not project.runs.exists()
    assert not [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]


def test_a_run_takes_as_many_queries_in_a_full_project(project, load, fresh):
    def queries(keys, task):
        with CaptureQueriesContext(connection) as captured:
            load(write_run(fresh(), keys, at=f"agent-a/os/{task}"))
        return len(captured)

    queries("a", "t1"), queries("b", "t2")
    nearly_empty = queries("cd", "t1")
    for _ in range(20):
        study.make_run(project.tasks.get(key="t2"))
    assert queries("efghijklmnop", "t2") == nearly_empty


@pytest.mark.django_db(transaction=True)
def test_two_imports_at_once_store_everything_once(project, load, fresh):
    root = fresh()
    for number in range(12):
        write_run(root, "abc" + "d" * number, at=f"agent-a/os/t{number}")
        write_task(root / "tasks", f"os/t{number}", actions=["`CLICK` it"])
    write_dataset(root / "dataset")

    def alone(_):
        try:
            return load(root)
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        one, other = pool.map(alone, range(2))
    assert one.errors == other.errors == []
    assert (one.runs + other.runs, one.tasks + other.tasks, one.labellings + other.labellings) == (13, 12, 1)
    assert project.runs.count() == 13


@pytest.mark.django_db(transaction=True)
def test_a_dry_run_counts_as_the_real_one_and_stores_nothing(project, load, fresh, settings):
    load(write_run(fresh(), "ab", images=False))
    paths = write_run(fresh(), "abc"), write_run(fresh(), "x"), write_dataset(fresh(), runs=[run_line("y")])
    dry = load(*paths, dry_run=True)
    assert pressed(project) == ["ab"]
    assert not settings.MEDIA_ROOT.exists()
    assert dry == load(*paths)


@pytest.mark.django_db(transaction=True)
def test_others_can_write_during_a_dry_run(project, load, fresh):
    def write():
        study.make_task(project)
        connection.close()

    with ThreadPoolExecutor() as pool:
        load(write_run(fresh()), dry_run=True, progress=lambda *_: pool.submit(write).result(timeout=10))
    assert Project.objects.get().tasks.exists()


@pytest.mark.django_db(transaction=True)
def test_a_busy_import_lets_other_writers_in(project):
    def write():
        study.make_task(project)
        connection.close()

    writer = Writer(project)
    with ThreadPoolExecutor() as pool:
        with writer.exclusive():
            other = pool.submit(write)
        for _ in range(20):
            with writer.exclusive():
                time.sleep(0 if other.done() else 0.25)
        assert other.done()


def agents(project):
    return sorted(project.runs.values_list("agent__name", flat=True))


def test_the_projects_domains_settle_which_folder_is_the_agent(project, load, fresh):
    load(write_task(fresh(), "gpt_store/t1"))
    assert load(write_run(fresh(), at="alpha/gpt_store/t1")).problems == []
    assert agents(project) == ["alpha"]


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["alpha/model_training/t1", "beta/model_training/t1"], ["alpha", "beta"]),
        (["alpha-runs/blender/t1", "beta-runs/blender/t1"], ["alpha-runs", "beta-runs"]),
        (["alpha/blender/bevel/0", "beta/blender/bevel/0"], ["alpha", "beta"]),
        (["mine/alpha/t1", "alpha/os/t2"], ["alpha", "alpha"]),
    ],
)
def test_every_path_of_an_import_is_a_clue_to_the_others(project, load, fresh, paths, names):
    load(*(write_run(fresh(), at=path) for path in paths))
    assert agents(project) == names


@pytest.mark.parametrize("order", [1, -1])
def test_finished_logs_with_other_scores_are_two_runs_even_if_one_starts_the_other(project, load, fresh, order):
    logs = [write_run(fresh(), "ab", score=0), write_run(fresh(), "abc", score=1)][::order]
    assert [load(log).runs for log in logs * 2] == [1, 1, 0, 0]
    assert set(project.runs.values_list("step_count", "score")) == {(2, 0), (3, 1)}


def test_a_log_whose_timestamps_show_that_it_grew_takes_the_new_score(project, load, fresh):
    lines = [{"action": "WAIT", "action_timestamp": f"20250101@12000{n}"} for n in (1, 2)]
    for score in (0, 1):
        folder = write_lines(fresh() / "agent-a/os/t1/traj.jsonl", lines[: score + 1])
        (folder / "result.txt").write_text(str(score))
        load(folder)
    assert project.runs.values_list("step_count", "score").get() == (2, 1)


@pytest.mark.parametrize("order", [1, -1])
def test_a_run_without_steps_is_the_trial_with_its_score(project, load, fresh, order):
    logs = [write_run(fresh(), "abc", score=0), write_run(fresh(), "xyz", score=1)]
    for paths in [logs, [write_dataset(fresh(), runs=[run_line("", score=1)])]][::order]:
        load(*paths)
    assert sorted(pressed(project)) == ["abc", "xyz"]
    assert "x" in project.runs.get(labellings__isnull=False).steps.first().raw


def test_a_run_without_steps_that_could_be_either_trial_stays_apart(project, load, fresh):
    load(write_run(fresh(), "abc"), write_run(fresh(), "xyz"))
    assert "could be trial 1 or 2" in said(load(dataset := write_dataset(fresh(), runs=[run_line("")])))
    assert project.runs.get(labellings__isnull=False).step_count == 0
    assert stored(load(dataset)) == {}


@pytest.mark.parametrize("order", [1, -1])
def test_a_log_of_errors_does_not_take_labels_on_steps(project, load, fresh, order):
    paths = write_dataset(fresh(), runs=[run_line("")]), write_lines(fresh() / "agent-a/os/t1/traj.jsonl", [ERROR])
    for path in (*paths[::order], write_run(fresh())):
        load(path)
    assert (project.runs.count(), project.runs.get(labellings__isnull=False).step_count) == (2, 3)


@pytest.mark.parametrize("order", [1, -1])
def test_steps_given_by_index_alone_match_a_log_of_their_length(project, load, fresh, order):
    dataset = write_dataset(fresh(), runs=[run_line(steps=[{"index": n} for n in (1, 2, 3)])])
    for path in [dataset, write_run(fresh(), "xy"), write_run(fresh())][::order]:
        load(path)
    assert sorted(pressed(project)) == ["abc", "xy"]
    assert project.runs.get(labellings__isnull=False).step_count == 3
    assert stored(load(dataset)) == {}
