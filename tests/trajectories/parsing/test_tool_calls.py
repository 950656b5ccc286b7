from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trajectories.actions import Action
from trajectories.parsing.steps import parse_step


def only_action(logged: object) -> Action:
    (action,) = parse_step(logged).actions
    return action


def claude(command: str | None = None, **given: Any) -> dict[str, Any]:
    return {"name": "computer", "action_type": "tool_use", "input": given, "command": command}


@pytest.mark.parametrize(
    ("logged", "words"),
    [
        ({"action_type": "CLICK", "parameters": {"x": 5, "y": 6, "num_clicks": 2}}, "double click (5, 6)"),
        ({"action_type": "RIGHT_CLICK", "x": 5, "y": 6}, "right click (5, 6)"),
        ({"action_type": "SCROLL", "dx": 0, "dy": -4}, "scroll down 4"),
        ({"action_type": "TYPING", "text": "hi"}, "type “hi”"),
        ({"action_type": "PRESS", "key": "\n"}, "press enter"),
        ({"action_type": "HOTKEY", "keys": ["ctrl", "s"]}, "press ctrl+s"),
        ({"action_type": "MOUSE_DOWN"}, "mouse down"),
        ({"action_type": "DONE"}, "done"),
        (
            [{"action_type": "MOVE_TO", "x": 5, "y": 6}, {"action_type": "DRAG_TO", "x": 7, "y": 8}],
            "drag (5, 6) to (7, 8)",
        ),
    ],
)
def test_computer_13_is_read_as_pixels(logged: object, words: str) -> None:
    assert (only_action(logged).describe(), only_action(logged).unscaled) == (words, False)


def test_a_claude_call_is_the_command_that_ran() -> None:
    call = claude("pyautogui.click(150, 30)\n", action="left_click", coordinate=[100, 20])
    assert only_action(call) == Action(type="click", x=150, y=30)
    assert parse_step(call).raw == "pyautogui.click(150, 30)\n"


def test_without_a_command_claudes_coordinates_are_unscaled() -> None:
    assert only_action(claude(action="left_click", coordinate=[9, 8])) == Action(type="click", x=9, y=8, unscaled=True)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (claude("pyautogui.sleep(0.1)", action="screenshot"), "screenshot"),
        (claude("pyautogui.press('H')\npyautogui.press('i')", action="type", text="Hi"), "type “Hi”"),
        (claude(action="key", text="ctrl+Page_Down"), "press ctrl+pagedown"),
        (claude(action="key", text="ctrl++"), "press ctrl++"),
        (claude(action="double_click", coordinate=[5, 6], text="shift"), "shift double click (5, 6)"),
        (claude(action="scroll", scroll_direction="down", scroll_amount=3), "scroll down 3"),
        (claude(action="left_click_drag", start_coordinate=[5, 6], coordinate=[7, 8]), "drag (5, 6) to (7, 8)"),
        ({"action_space": "pyautogui", "action": "pyautogui.click(5, 6)", "call_id": "c"}, "click (5, 6)"),
        ({"type": "computer_call", "action": {"type": "keypress", "keys": ["CTRL", "L"]}}, "press ctrl+l"),
        ({"type": "drag", "path": [{"x": 5, "y": 6}, {"x": 7, "y": 8}]}, "drag (5, 6) to (7, 8)"),
    ],
)
def test_tool_calls_are_read(call: object, words: str) -> None:
    assert only_action(call).describe() == words


def test_an_unknown_call_is_other_with_its_json() -> None:
    assert only_action({"action_type": "TELEPORT"}) == Action(type="other", text='{"action_type": "TELEPORT"}')


KEYS = st.sampled_from(
    [
        "action",
        "action_type",
        "type",
        "input",
        "command",
        "parameters",
        "x",
        "y",
        "text",
        "keys",
        "coordinate",
        "path",
        "button",
    ]
)
WORDS = st.sampled_from(
    ["CLICK", "DRAG_TO", "HOTKEY", "SCROLL", "left_click", "left_click_drag", "key", "type", "scroll", "drag", "click"]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(JSON)
def test_any_json_gives_at_least_one_action(logged: object) -> None:
    assert parse_step(logged).actions
