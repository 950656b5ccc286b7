import json
import time
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trajectories.actions import Action
from trajectories.parsing.steps import parse_step


def described(code: str) -> list[str]:
    """`p.` is short for `pyautogui.`"""
    return [action.describe() for action in parse_step(f"import pyautogui as p\n{code}").actions]


@pytest.mark.parametrize(
    ("code", "action"),
    [
        ("p.click(10, 20)", "click (10, 20)"),
        ("p.click(y=20, x=10, button='right')", "right click (10, 20)"),
        ("p.click(10, 20, 2, 0.1, 'middle')", "double middle click (10, 20)"),
        ("p.click((10, 20, 100, 40))", "click (60, 40)"),
        ("p.tripleClick(10, 20)", "triple click (10, 20)"),
        ("p.rightClick()", "right click"),
        ("p.moveTo(10, 20, 0.5, p.easeInQuad)", "move to (10, 20)"),
        ("p.scroll(-5, 10, 20)", "scroll down 5 at (10, 20)"),
        ("p.scroll(clicks=5)", "scroll up 5"),
        ("p.hscroll(-2)", "scroll left 2"),
        ("p.typewrite('hi', interval=0.1)", "type “hi”"),
        ("p.press('Return', presses=3)", "press enter 3 times"),
        ("p.hotkey('ctrl', 'shift', 't', interval=0.1)", "press ctrl+shift+t"),
        ("p.hotkey(['ctrl', 'c'])", "press ctrl+c"),
        ("keys = ['alt', 'f4']; assert all(keys); p.hotkey(*keys)", "press alt+f4"),
        ("p.keyDown('shift')", "key down shift"),
        ("from pyautogui import click as tap; tap(10, 20)", "click (10, 20)"),
        ("computer.terminate(status='failure')", "fail"),
        ("p.FAILSAFE = False; print('go'); p.click(10, 20)", "click (10, 20)"),
        ("try:\n p.click(10, 20)\nexcept Exception:\n pass", "click (10, 20)"),
    ],
)
def test_a_call_is_read_in_each_of_its_forms(code: str, action: str) -> None:
    assert described(code) == [action]


@pytest.mark.parametrize(
    "code",
    [
        "tag_1 = (10, 20); p.click(tag_1)",
        "tag = [10, 20]; p.click(*tag)",
        "x, y = 4, 50; x += 1; p.click(x * 2, y // 2 - 5)",
        "box = {'at': (9, 20)}; p.click(box['at'][0] + 1, int(box['at'][-1]))",
    ],
)
def test_variables_and_arithmetic_are_worked_out(code: str) -> None:
    assert described(code) == ["click (10, 20)"]


@pytest.mark.parametrize(
    ("code", "action"),
    [
        ("p.moveTo(10, 20); time.sleep(1); p.click()", "click (10, 20)"),
        ("p.moveTo(10, 20); p.doubleClick(10, 20)", "double click (10, 20)"),
        ("p.moveTo(10, 20); p.mouseDown(); p.mouseUp()", "click (10, 20)"),
        ("p.moveTo(10, 20); p.scroll(-3)", "scroll down 3 at (10, 20)"),
        ("p.moveTo(10, 20); p.dragTo(30, 40, duration=1.); p.mouseUp()", "drag (10, 20) to (30, 40)"),
        ("p.moveTo(10, 20); p.dragRel(20, 20)", "drag (10, 20) to (30, 40)"),
        ("p.mouseDown(10, 20); p.moveTo(15, 25); p.moveTo(30, 40); p.mouseUp()", "drag (10, 20) to (30, 40)"),
        ("p.mouseDown(10, 20); p.mouseUp(30, 40)", "drag (10, 20) to (30, 40)"),
        ("p.keyDown('ctrl'); p.press('s'); p.keyUp('ctrl')", "press ctrl+s"),
        ("p.keyDown('ctrl'); p.keyDown('s'); p.keyUp('s'); p.keyUp('ctrl')", "press ctrl+s"),
        ("p.keyDown('ctrl'); p.keyDown('s'); p.keyUp('ctrl'); p.keyUp('s')", "press ctrl+s"),
        ("p.keyDown('shift'); p.click(10, 20); p.keyUp('shift')", "shift click (10, 20)"),
        ("with p.hold('ctrl'):\n p.scroll(2)", "ctrl scroll up 2"),
        ("pyperclip.copy('é'); p.hotkey('ctrl', 'v')", "type “é”"),
        ("pyperclip.copy('é'); p.keyDown('ctrl'); p.press('v'); p.keyUp('ctrl')", "type “é”"),
        ("time.sleep(0.5); p.sleep(10)", "wait 10.5 s"),
        ("for _ in range(4):\n p.scroll(-2); time.sleep(1)", "scroll down 8"),
        ("for _ in range(500): p.press('down')", "press down 500 times"),
    ],
)
def test_the_events_of_one_gesture_are_one_action(code: str, action: str) -> None:
    assert described(code) == [action]


def test_a_hover_before_a_click_elsewhere_is_kept() -> None:
    assert described("p.moveTo(10, 20); p.click(30, 40)") == ["move to (10, 20)", "click (30, 40)"]


def test_a_loop_is_unrolled() -> None:
    assert described("for i in range(2): p.write(f'row {i + 1}')") == ["type “row 1”", "type “row 2”"]


def test_a_paste_after_another_copy_is_not_the_copied_text() -> None:
    code = "pyperclip.copy('a'); p.hotkey('ctrl', 'c'); p.hotkey('ctrl', 'v')"
    assert described(code) == ["other: pyperclip.copy('a')", "press ctrl+c", "press ctrl+v"]


def test_the_pointer_carries_over_from_the_previous_step() -> None:
    pointer = parse_step("pyautogui.moveTo(10, 20)").pointer
    (drag,) = parse_step("pyautogui.dragTo(30, 40)", pointer=pointer).actions
    assert drag == Action(type="drag", x=10, y=20, to_x=30, to_y=40)


def test_fractions_become_pixels_only_where_the_screen_is_known() -> None:
    code = "pyautogui.click(0.5, 0.25)"
    assert parse_step(code, screen=(1920, 1080)).actions == (Action(type="click", x=960, y=270),)
    assert parse_step(code).actions == (Action(type="click", x=0.5, y=0.25, unscaled=True),)


def test_the_corner_pixel_is_not_a_fraction() -> None:
    assert parse_step("pyautogui.click(1, 1)", screen=(1920, 1080)).actions == (Action(type="click", x=1, y=1),)


@pytest.mark.parametrize(
    ("word", "type"),
    [("DONE", "done"), ("FAIL\n", "fail"), ("WAIT", "wait"), ("# Unrecognized action type: call_user", "ask_user")],
)
def test_a_bare_word_is_an_action(word: str, type: str) -> None:
    assert [action.type for action in parse_step(word).actions] == [type]


def test_comments_are_collected_but_not_from_strings() -> None:
    assert parse_step("'''Plan'''\n# Open it\npyautogui.write('#1')  # now").comments == "Plan\nOpen it\nnow"


def test_code_that_is_not_python_did_nothing_and_keeps_its_text() -> None:
    code = "pyautogui.click(1, 2)\npyperclip.copy('two\nlines')\npyautogui.hotkey('ctrl', 'v')"
    assert parse_step(code).actions == (Action(type="other", text=code),)


@pytest.mark.parametrize(
    "statement",
    [
        "p.click('button.png')",
        "p.click(tag_99)",
        "p.click(1, 2, colour='red')",
        "p.click(1e999, 2)",
        "p.click(1 / 0, 2)",
        "if found: p.click(1, 2)",
        "for _ in range(9):\n p.scroll(1)\n if found: break",
        "print(os.system('ls'))",
    ],
)
def test_what_cannot_be_told_is_other_and_the_rest_is_still_read(statement: str) -> None:
    assert described(f"p.write('é')\n{statement}\np.press('a')") == ["type “é”", f"other: {statement}", "press a"]


def test_nothing_known_before_an_unknown_statement_is_trusted_after_it() -> None:
    actions = described("x = 5; p.moveTo(10, 20); x = find(); p.click(); p.click(x, x)")
    assert actions[1:] == ["other: x = find()", "click", "other: p.click(x, x)"]


def test_code_is_never_run(tmp_path: Path) -> None:
    parse_step(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert not list(tmp_path.iterdir())


def test_escapes_cannot_smuggle_in_unstorable_text() -> None:
    assert described(r"p.write('\x00 \ud800 \ud83d\ude00 \d')") == ["type “� � 😀 \\d”"]


HOSTILE = {
    "power": "p.click(10**10**10, 1)",
    "repeat": "p.write('a' * 10**9)",
    "doubling": "s = 'a'\nfor _ in range(99): s += s",
    "nested lists": "a = [1]\nfor _ in range(99): a = (a, a)\np.click({1: 2}[a])",
    "long loop": "for _ in range(10**9): p.click()",
    "nested loops": "for a in range(999):\n for b in range(999):\n  for c in range(999): pass",
    "presses": "p.press(['a', 'b'], presses=10**9)",
    "long text in a loop": f"s = '{'a' * 50_000}'\nfor _ in range(900): p.write(s)",
    "brackets": "(" * 50_000,
    "minuses": "-" * 100_000 + "1",
    "sum": "x = " + "1+" * 20_000 + "1",
    "attributes": "a" + ".b" * 20_000,
    "huge literal": f"p.click(button=0x{'f' * 9_000})",
    "format width": "p.write(f'{1:999999999}' + '%999999999d' % 1)",
    "too long": "p.click()\n" * 100_000,
}


@pytest.mark.parametrize("code", HOSTILE.values(), ids=HOSTILE)
def test_hostile_code_costs_little(code: str) -> None:
    start = time.process_time()
    tracemalloc.start()
    actions = parse_step(f"import pyautogui as p\n{code}").actions
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert {action.type for action in actions} == {"other"}
    assert peak < 50e6
    assert time.process_time() - start < 2


VALUES = st.sampled_from(
    [
        "0",
        "1",
        "-3",
        "0.5",
        "1e9",
        "700",
        "None",
        "'ctrl'",
        "'v'",
        "''",
        "x",
        "(5,6)",
        "[]",
        "['a','b']",
        "x=2",
        "button=3",
        "*x",
        "x[0]",
        "x*x",
    ]
)
FUNCTIONS = st.sampled_from(
    [
        "click",
        "moveTo",
        "moveRel",
        "dragTo",
        "dragRel",
        "mouseDown",
        "mouseUp",
        "scroll",
        "write",
        "press",
        "hotkey",
        "keyDown",
        "keyUp",
        "sleep",
    ]
)
CALLS = st.builds(lambda name, values: f"pyautogui.{name}({','.join(values)})", FUNCTIONS, st.lists(VALUES, max_size=3))


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.lists(CALLS | VALUES.map("x = {}".format), max_size=8).map("\n".join) | st.text())
def test_any_code_gives_actions_that_can_be_stored_and_read_back(code: str) -> None:
    actions = parse_step(code, screen=(800, 600)).actions
    stored = json.dumps([action.as_json() for action in actions], ensure_ascii=False, allow_nan=False).encode()
    assert actions
    assert tuple(map(Action.model_validate, json.loads(stored))) == actions
