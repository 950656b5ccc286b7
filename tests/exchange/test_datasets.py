import pytest

from annotate import labellings
from stepmark.home import shipped
from tests import study
from tests.exchange.files import (
    label_line,
    pressed,
    run_line,
    said,
    stored,
    task_line,
    write_dataset,
    write_run,
    write_task,
)


def test_the_sample_study_comes_back(load, comes_back):
    assert load(shipped("fixtures") / "sample/study").labellings == len(comes_back()) > 0


def test_plan_versions_and_kinds_of_labelling_come_back(project, load, comes_back):
    run = study.make_run(study.make_task(project), screenshots=True, score=0.5)
    study.make_plan(run.task, subgoals=3, infeasible=[3])
    study.make_labelling(run, "1c 3n -", rater="judge", kind="model")
    study.make_plan(run.task, subgoals=2)
    study.make_labelling(run, "1p 1c 2c", rater="ann")
    study.make_labelling(run, "1p 1c+2p 2c", rater="ann")
    assert [(line["rater_kind"], line["plan_version"]) for line in comes_back()] == [("model", 1), ("person", 2)]


def test_assisted_and_settled_come_back(load, fresh, comes_back):
    load(write_dataset(fresh(), labels=[label_line(assisted=True), label_line(settled=True, final=True)]))
    flags = [(line["assisted"], line["settled"], line["final"]) for line in comes_back()]
    assert flags == [(True, False, False), (False, True, True)]


@pytest.mark.parametrize("correction", ["1p 1c 2n", "1p 1c 2c"])
def test_a_final_labelling_and_its_correction_both_come_back(project, comes_back, correction):
    run = study.make_run(study.make_task(project))
    study.make_plan(run.task)
    study.make_labelling(run, "1p 1c 2c", final=True)
    study.make_labelling(run, correction)
    assert [line["final"] for line in comes_back()] == [True, False]


def test_a_placeholder_that_was_kept_apart_comes_back(project, load, fresh, comes_back):
    load(
        write_run(fresh(), "a"), write_run(fresh(), "b", at="agent-a/gimp/t1"), write_run(fresh(), at="agent-a/vlc/t1")
    )
    for task in project.tasks.all():
        study.make_plan(task)
    load(write_task(fresh()))
    comes_back()


def test_an_export_from_before_the_task_was_known_adds_nothing(project, load, export, fresh):
    load(write_run(fresh(), at="agent-a/gimp/t1"))
    study.make_plan(project.tasks.get())
    study.make_labelling(project.runs.get(), "1c - -")
    earlier = export()
    load(write_task(fresh()))
    assert stored(load(earlier)) == {}


def test_the_original_log_adds_nothing_to_its_dataset(outsider, load, export, fresh):
    log = write_run(fresh(), at="agent-a/gimp/t1", score=1)
    load(log, write_task(fresh()))
    load(export(), into=outsider.project)
    assert stored(load(log, into=outsider.project)) == {}


def test_a_dataset_labels_a_run_that_came_as_a_log(load, fresh):
    load(write_run(fresh()))
    assert stored(load(write_dataset(fresh()))) == {"tasks": 1, "labellings": 1}


def test_two_ids_are_two_runs_however_alike(load, fresh):
    assert load(write_dataset(fresh()), write_dataset(fresh(), runs=[run_line(run_id="r2")], labels=[])).runs == 2


def test_a_reused_id_keeps_its_labels_on_its_own_steps(project, load, fresh):
    load(write_dataset(fresh()))
    other = write_dataset(fresh(), runs=[run_line("xyz")], labels=[label_line(subgoal=2)])
    assert "Another run has the id “r1”" in said(load(other))
    assert stored(load(other)) == {}
    assert pressed(project) == ["abc", "xyz"]
    assert [run.labellings.get().steps[0]["targets"][0]["subgoal"] for run in project.runs.order_by("trial")] == [1, 2]


@pytest.mark.parametrize("label", [label_line(rater="bo"), label_line(rater="bo", plan_version=1)])
def test_another_plan_under_the_same_version_is_refused_with_its_labels(load, fresh, label):
    load(write_dataset(fresh(), tasks=[task_line(plan_version=1)]))
    summary = load(write_dataset(fresh(), tasks=[task_line("Other", plan_version=1)], labels=[label]))
    assert [error.place.path.name for error in summary.errors] == ["tasks.jsonl", "labels.jsonl"]
    assert stored(summary) == {}


def test_labels_follow_their_own_files_plan_not_a_later_one(project, load, fresh):
    load(write_dataset(fresh(), labels=[]))
    study.make_plan(project.tasks.get())
    load(write_dataset(fresh()))
    assert (labellings.standing(project).get().plan_version, project.tasks.get().plans.count()) == (1, 2)


def test_importing_again_does_not_undo_a_correction(project, load, fresh):
    load(dataset := write_dataset(fresh()))
    correction = study.make_labelling(project.runs.get(), "2c - -", rater="ann")
    assert stored(load(dataset)) == {}
    assert labellings.standing(project).get() == correction


def test_a_file_does_not_overrule_a_review(project, load, fresh):
    load(write_dataset(fresh(), labels=[]))
    final = study.make_labelling(project.runs.get(), "2c - -", final=True)
    assert "stays the final one" in said(load(write_dataset(fresh(), labels=[label_line(final=True)])))
    assert project.items.get(kind="labelling").final == final.submission


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"tasks": [task_line(subgoals=[])]}, "has no plan"),
        ({"labels": [label_line(plan_version=7)]}, "no plan of version 7"),
        ({"labels": [label_line(protocol="unheard-of")]}, "no protocol unheard-of"),
    ],
)
def test_a_labelling_that_cannot_be_placed_is_refused_whole(project, load, fresh, files, cause):
    [error] = load(write_dataset(fresh(), **files)).errors
    assert cause in error.message
    assert not project.raters.filter(name="ann").exists()


def test_labels_of_a_refused_task_do_not_land_on_the_projects_plan(load, fresh):
    load(write_dataset(fresh(), labels=[]))
    summary = load(write_dataset(fresh(), tasks=[task_line(subgoals=[{"id": 2, "text": "Other"}])]))
    assert (stored(summary), len(summary.errors)) == ({}, 2)


def test_labels_on_one_tasks_plan_do_not_land_on_anothers(project, load, fresh):
    load(write_task(fresh()), write_run(fresh(), at="agent-a/gimp/t1"))
    study.make_plan(project.tasks.get())
    study.make_labelling(project.runs.get(), "1c - -", rater="bo")
    assert "cannot take labels" in said(load(write_dataset(fresh(), tasks=[task_line(domain="gimp")])))


def test_a_labelling_that_was_corrected_since_is_a_warning(load, fresh):
    first, second = (write_dataset(fresh(), labels=[label_line(subgoal=n)]) for n in (1, 2))
    load(first), load(second)
    assert "has corrected since" in said(load(first))


@pytest.mark.parametrize(("assisted", "words"), [(True, "corrects an earlier"), (False, "stored as assisted")])
def test_a_line_that_differs_only_in_assisted_is_a_warning(project, load, fresh, assisted, words):
    load(write_dataset(fresh(), labels=[label_line(assisted=not assisted)]))
    assert words in said(load(write_dataset(fresh(), labels=[label_line(assisted=assisted)])))
    assert project.runs.get().labellings.latest("pk").submission.assisted


def test_two_lines_by_one_rater_are_a_warning(load, fresh):
    assert "Line 1 is also" in said(load(write_dataset(fresh(), labels=[label_line(), label_line(subgoal=2)])))


@pytest.mark.parametrize("subgoal", [1, 2])
@pytest.mark.parametrize(("first", "second"), [({"final": True}, {}), ({}, {"assisted": True})])
def test_the_pairs_that_an_export_writes_are_no_warning(load, fresh, first, second, subgoal):
    dataset = write_dataset(fresh(), labels=[label_line(**first), label_line(subgoal=subgoal, **second)])
    assert [(summary.labellings, summary.problems) for summary in (load(dataset), load(dataset))] == [(2, []), (0, [])]
