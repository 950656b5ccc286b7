from pathlib import Path

from exchange.formats.reading import find_parts
from tests.exchange.formats.samples import TASK_ID, read, write_lines, write_run


def test_one_tree_may_mix_formats_and_tasks_come_first(tmp_path: Path) -> None:
    write_run(tmp_path / "alpha" / "os" / TASK_ID)
    for name in "ab":
        write_lines(tmp_path / "tasks" / "os" / f"{name}.json", {"id": name, "instruction": "Do it"})
    assert [(part.format, part.size) for part in find_parts(tmp_path)] == [("osworld-tasks", 2), ("osworld-results", 1)]
    assert [part.format for part in find_parts(tmp_path, format="osworld-results")] == ["osworld-results"]


def test_a_missing_path_is_an_error(tmp_path: Path) -> None:
    assert read(tmp_path / "nowhere").has_only("error", "no such file")


def test_a_tree_with_nothing_known_is_an_error(tmp_path: Path) -> None:
    write_lines(tmp_path / "manifest.json", {"name": "an extension"})
    assert read(tmp_path).has_only("error", "Nothing to import")


def test_an_unknown_format_is_an_error(tmp_path: Path) -> None:
    assert read(tmp_path, format="osworld").has_only("error", "osworld-results")


def test_what_macos_leaves_behind_is_passed_over(tmp_path: Path) -> None:
    write_run(tmp_path / "alpha" / "os" / TASK_ID)
    for name in (f"__MACOSX/alpha/os/{TASK_ID}/traj.jsonl", f"os/._{TASK_ID}.json", ".DS_Store"):
        write_lines(tmp_path / name, "\x00\x05")
    found = read(tmp_path)
    assert (len(found.runs), found.problems) == (1, [])


def test_a_link_to_a_folder_is_named_and_not_followed(tmp_path: Path) -> None:
    write_run(tmp_path / "alpha" / "os" / TASK_ID)
    (tmp_path / "loop").symlink_to(tmp_path)
    assert read(tmp_path).has_only("warning", "not followed")


def test_a_file_that_vanishes_before_it_is_read_is_an_error(tmp_path: Path) -> None:
    log = write_run(tmp_path / "alpha" / "os" / TASK_ID) / "traj.jsonl"
    (part,) = find_parts(tmp_path)
    log.unlink()
    assert "cannot be read" in str(list(part.read()))
