import json

from tests.exchange.files import said, stored, task_line, write_dataset, write_task


def test_importing_again_keeps_an_edit_and_says_so(project, load, fresh):
    path = write_task(fresh())
    load(path)
    project.tasks.update(instruction="Edited.", apps=[])
    assert "differs in its instruction and applications" in said(load(path))
    assert project.tasks.values_list("instruction", "apps").get() == ("Edited.", [])


def test_two_versions_of_a_task_do_not_take_turns(project, load, fresh):
    old, new = write_task(fresh(), config=[1]), write_task(fresh(), config=[2])
    for path in (old, new, old, new):
        load(path)
        assert project.tasks.get().original["config"] == [1]


def test_a_dataset_fills_in_what_a_task_file_lacks(project, load, fresh):
    load(write_task(fresh()))
    assert load(write_dataset(fresh(), tasks=[task_line(category="Files")])).problems == []
    assert project.tasks.get().category == "Files"


def test_a_demonstration_is_written_back_with_its_own_task_file(load, export, fresh):
    plain, human = write_task(fresh(), instruction="Older."), write_task(fresh(), actions=["`CLICK` it"], config=[2])
    assert [stored(load(path)) for path in (plain, human, plain, human)] == [
        {"tasks": 1},
        {"demonstrations": 1},
        {},
        {},
    ]
    assert json.loads((export("osworld-human") / "os/t1.json").read_text()) == json.loads(human.read_text())


def test_an_edited_instruction_is_exported(project, load, export, fresh):
    load(write_task(fresh(), actions=["`CLICK` it"]))
    project.tasks.update(instruction="Edited.")
    assert json.loads((export("osworld-human") / "os/t1.json").read_text())["instruction"] == "Edited."


def test_a_defect_is_a_warning_that_names_the_file(load, fresh):
    path = write_task(fresh(), actions=["`HOTEKY` ctrl+s"])
    [warning] = load(path).problems
    assert (warning.place.path, warning.severity) == (path, "warning")
    assert "HOTEKY" in warning.message
