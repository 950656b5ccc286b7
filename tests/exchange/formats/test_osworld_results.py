import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from projects import limits
from tests.exchange.formats.samples import TASK_ID, log_line, read, screens, write_image, write_image_bomb, write_run


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    return tmp_path / "alpha" / "chrome" / TASK_ID


def test_a_lines_screenshot_is_the_screen_after_it(folder: Path) -> None:
    found = read(write_run(folder))
    assert (screens(found.run), found.problems) == ([(None, 1), (1, 2)], [])


def test_a_reset_line_is_the_first_screen_and_not_a_step(folder: Path) -> None:
    reset = log_line(0, action="reset", screenshot_file="step_3.png", instruction="Open it")
    run = read(write_run(folder, reset, log_line(1))).run
    assert (screens(run), run.instruction) == ([(3, 1)], "Open it")


@pytest.mark.parametrize("name", ["step_0.png", "initial_state.png", "step_0_20250101@101010.png"])
def test_a_saved_first_screen_is_found(folder: Path, name: str) -> None:
    write_image(folder / name, 9)
    assert screens(read(write_run(folder)).run)[0] == (9, 1)


def test_step_0_is_not_the_first_screen_where_the_log_counts_from_0(folder: Path) -> None:
    write_image(folder / "step_0.png", 9)
    run = read(write_run(folder, log_line(0), log_line(1))).run
    assert (screens(run), [step.turn for step in run.steps]) == ([(None, 9), (9, 1)], [1, 2])


def test_lines_that_share_a_step_num_are_one_turn_and_a_gap_shifts_nothing(folder: Path) -> None:
    lines = log_line(1), log_line(1, screenshot_file="gone.png"), log_line(1, screenshot_file="step_2.png"), log_line(3)
    found = read(write_run(folder, *lines))
    assert [step.turn for step in found.run.steps] == [1, 1, 1, 2]
    assert screens(found.run) == [(None, 1), (1, None), (None, 2), (2, 3)]
    assert found.has_only("warning", "gone.png", line=2)


def test_missing_screenshots_are_one_warning_a_run(folder: Path) -> None:
    assert read(write_run(folder, *map(log_line, range(4, 9)))).has_only("warning", "and 4 more are missing")


def test_a_file_that_two_lines_name_shows_only_the_later_screen(folder: Path) -> None:
    found = read(write_run(folder, log_line(1), log_line(1), log_line(2)))
    assert screens(found.run) == [(None, None), (None, 1), (1, 2)]
    assert found.has_only("warning", "A later line also names", line=1)


def test_the_pointer_carries_over_between_lines(folder: Path) -> None:
    run = read(write_run(folder, log_line(7), log_line(8, action="pyautogui.dragTo(3, 4)"))).run
    assert run.steps[1].actions[0].describe() == "drag (7, 50) to (3, 4)"


def test_fractions_become_pixels_of_the_screenshot(folder: Path) -> None:
    run = read(write_run(folder, log_line(2, action="pyautogui.click(0.5, 0.5)"))).run
    assert run.steps[0].actions[0].as_json() == {"type": "click", "x": 1, "y": 3}


def test_a_log_of_errors_is_a_run_without_steps(folder: Path) -> None:
    run = read(write_run(folder, {"Error": "Time limit exceeded"})).run
    assert (run.steps, run.remarks) == ((), ("Time limit exceeded",))


@pytest.mark.parametrize(
    "fields",
    [
        {"response": "Why"},
        {"response": "", "natural_language_action": "Why"},
        {"full_plan": "Why"},
        {"plan_result_full": "<|begin_of_thought|>\nWhy\n<|end_of_thought|>"},
        {"response": "Less", "action": {"command": "DONE", "raw_response": "[THINKING] Why"}},
        {"action": "# Why\npyautogui.click()"},
    ],
)
def test_reasoning_is_found_wherever_the_runner_put_it(folder: Path, fields: dict[str, Any]) -> None:
    assert read(write_run(folder, log_line(1, **fields))).run.steps[0].reasoning == "Why"


@pytest.mark.parametrize(
    ("stamp", "time"),
    [
        ("20250102@030405", datetime(2025, 1, 2, 3, 4, 5, tzinfo=UTC)),
        ("20250102@030405000678", datetime(2025, 1, 2, 3, 4, 5, 678, tzinfo=UTC)),
        ("2025-01-02T04:04:05+01:00", datetime(2025, 1, 2, 3, 4, 5, tzinfo=UTC)),
        ("20251399@030405", None),
    ],
)
def test_timestamps_are_utc(folder: Path, stamp: str, time: datetime | None) -> None:
    assert read(write_run(folder, log_line(1, action_timestamp=stamp))).run.steps[0].time == time


def test_token_counts_keep_the_logs_own_names(folder: Path) -> None:
    line = log_line(1, reward=1, evaluator_cost=0.5, bad_cost=float("nan"), usage={"input_tokens": 7})
    assert read(write_run(folder, line)).run.steps[0].usage == {"evaluator_cost": 0.5, "input_tokens": 7}


@pytest.mark.parametrize(
    ("text", "score"),
    [("1", 1), ("0.25\r\n", 0.25), ("True\n", 1), ("\ufeffFalse", 0), ("0\n1\n", 1), ("1.0000001", 1)],
)
def test_the_score_is_in_result_txt(folder: Path, text: str, score: float) -> None:
    (write_run(folder) / "result.txt").write_bytes(text.encode())
    assert read(folder).run.score == score


@pytest.mark.parametrize("text", ["", "nan", "85", "passed"])
def test_a_result_that_is_no_score_is_a_warning(folder: Path, text: str) -> None:
    (write_run(folder) / "result.txt").write_text(text)
    found = read(folder)
    assert found.run.score is None
    assert found.has_only("warning", "no score")


def test_a_restart_into_the_same_log_is_a_further_run_with_the_score(folder: Path) -> None:
    write_run(folder, log_line(1), log_line(2), {"Error": "Crashed"}, log_line(1))
    (folder / "result.txt").write_text("1")
    first, second = read(folder).runs
    assert (screens(first), first.score, first.remarks) == ([(None, None), (None, 2)], None, ("Crashed",))
    assert (screens(second), second.score, second.remarks) == ([(None, 1)], 1, ())


def test_a_cut_off_last_line_is_a_warning(folder: Path) -> None:
    log = write_run(folder, log_line(1, response="é"), log_line(2, response="日本")) / "traj.jsonl"
    log.write_bytes(log.read_bytes()[:-4])
    found = read(folder)
    assert [step.reasoning for step in found.run.steps] == ["é"]
    assert found.has_only("warning", "cut off", line=2)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"step_num": 2, "act', "not valid JSON"),
        ("[1, 2]", "not a line of a log"),
        ("[" * 100_000, "nested"),
        (f'{{"action": {"9" * 5000}}}', "digits"),
        (log_line(2, screenshot_file="../secret.png"), "outside"),
        (log_line(2, screenshot_file="..\\secret.png"), "outside"),
        (log_line(2, screenshot_file="/etc/passwd"), "outside"),
        (log_line(2, screenshot_file="C:\\secret.png"), "outside"),
        (log_line(2, instruction="a" * 30_000), "instruction is over"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_line_refuses_its_run_and_no_other(folder: Path, line: object, cause: str) -> None:
    write_run(folder, log_line(1), line, log_line(3))
    write_run(folder.with_name("sound"))
    found = read(folder.parent)
    assert found.run.task_key == "sound"
    assert found.has_only("error", cause, line=2)


@pytest.mark.parametrize(("text", "cause"), [("", "empty"), ("not a log", "not valid JSON")])
def test_a_log_with_no_readable_line_is_refused(folder: Path, text: str, cause: str) -> None:
    assert read(write_run(folder, text)).has_only("error", cause)


@pytest.mark.parametrize("name", ["step_1.png", "traj.jsonl", "result.txt"])
def test_a_link_out_of_the_folder_refuses_the_run(folder: Path, name: str) -> None:
    (write_run(folder) / "result.txt").write_text("1")
    outside = (folder / name).rename(folder.parent / "outside")
    (folder / name).symlink_to(outside)
    found = read(folder)
    assert not found.runs
    assert found.has_only("error", "outside")


def test_an_image_bomb_refuses_the_run(folder: Path) -> None:
    write_image_bomb(write_run(folder) / "step_2.png")
    found = read(folder)
    assert not found.runs
    assert found.has_only("error", "60,000 × 60,000 pixels", line=2)


def test_a_pipe_or_a_text_file_is_no_screenshot(folder: Path) -> None:
    write_run(folder, log_line(4), log_line(5), log_line(6, screenshot_file="a" * 5000))
    os.mkfifo(folder / "step_4.png")
    (folder / "step_5.png").write_text("version https://git-lfs.github.com/spec/v1")
    assert read(folder).has_only("warning", "and 2 more are missing")


@pytest.mark.parametrize("limit", ["STEPS_IN_RUN", "ACTIONS_IN_LOG", "LINES_IN_LOG", "LINE_BYTES", "LOG_BYTES"])
def test_a_log_past_a_limit_is_refused(folder: Path, limit: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(limits, limit, 1)
    found = read(write_run(folder))
    assert (found.runs, [problem.severity for problem in found.problems]) == ([], ["error"])


def test_text_that_no_database_stores_is_replaced(folder: Path) -> None:
    run = read(write_run(folder, r'{"action": "\u0000", "response": "a\ud800", "cost": Infinity}')).run
    assert (run.steps[0].raw, run.steps[0].reasoning, run.steps[0].usage) == ("�", "a�", {})


@pytest.mark.parametrize(
    ("format", "extension", "options"),
    [
        ("JPEG", "jpg", {}),
        ("WEBP", "webp", {}),
        ("WEBP", "webp", {"lossless": True}),
        ("WEBP", "webp", {"xmp": b"<x/>"}),
    ],
)
def test_an_image_is_known_by_its_content(folder: Path, format: str, extension: str, options: dict[str, Any]) -> None:
    write_image(write_run(folder) / "step_1.png", 300, format, **options)
    after = read(folder).run.steps[0].after
    assert after
    assert (after.extension, after.width, after.height) == (extension, 300, 6)


@pytest.mark.parametrize(
    ("named", "saved"),
    [
        ("s_1@10.png", "s_1_10.png"),
        ("s_1@10.png", "s_1%4010.png"),
        ("s_1@10.png", "s_110.png"),
        ("s_10:20.png", "s_10\uf03a20.png"),
        ("s_1.png", "S_1.jpg"),
        (".\\shots\\1.png", "shots/1.png"),
    ],
)
def test_a_screenshot_renamed_by_a_download_is_found(folder: Path, named: str, saved: str) -> None:
    write_image(folder / saved, 9)
    assert screens(read(write_run(folder, log_line(1, screenshot_file=named))).run) == [(None, 9)]


def test_another_steps_screenshot_never_stands_in(folder: Path) -> None:
    write_image(folder / "step_11.png")
    assert screens(read(write_run(folder, log_line(1, screenshot_file="step_1_1.png"))).run) == [(None, None)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_a_log_saved_on_windows_reads_the_same(folder: Path, encoding: str) -> None:
    log = write_run(folder, log_line(1, response="Öffne das Menü “Café”"), "", log_line(2)) / "traj.jsonl"
    clean = read(folder).run
    log.write_text(log.read_text("utf-8"), encoding, newline="\r\n")
    assert read(folder).run == clean


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(at=st.integers(0, 170), damage=st.binary(max_size=4))
def test_a_damaged_log_gives_a_run_or_an_error(
    tmp_path_factory: pytest.TempPathFactory, at: int, damage: bytes
) -> None:
    log = write_run(tmp_path_factory.getbasetemp() / "damaged" / "os" / TASK_ID) / "traj.jsonl"
    sound = log.read_bytes()
    log.write_bytes(sound[:at] + damage + sound[at + 2 :])
    found = read(log)
    assert bool(found.runs) != any(problem.severity == "error" for problem in found.problems)
