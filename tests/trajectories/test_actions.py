import pytest
from pydantic import ValidationError

from trajectories.actions import Action


@pytest.mark.parametrize(
    ("action", "words"),
    [
        (Action(type="click", x=10.4, y=20, count=2), "double click (10, 20)"),
        (Action(type="click", x=0.25, y=0.5, button="right", unscaled=True), "right click (0.25, 0.5)"),
        (Action(type="drag", x=5, y=6, to_x=7, to_y=8, keys=("shift",)), "shift drag (5, 6) to (7, 8)"),
        (Action(type="scroll", dy=-3, keys=("ctrl",)), "ctrl scroll up 3"),
        (Action(type="hotkey", keys=("ctrl", "z"), count=3), "press ctrl+z 3 times"),
        (Action(type="other", text="os.system('ls')"), "other: os.system('ls')"),
        (Action(type="done"), "done"),
    ],
)
def test_an_action_is_described_in_a_few_words(action: Action, words: str) -> None:
    assert action.describe() == words


def test_json_leaves_out_defaults() -> None:
    assert Action(type="click", x=1, y=0).as_json() == {"type": "click", "x": 1, "y": 0}


@pytest.mark.parametrize("x", [float("nan"), float("inf"), 10**30])
def test_a_coordinate_must_be_an_ordinary_number(x: float) -> None:
    with pytest.raises(ValidationError):
        Action(type="click", x=x, y=1)
