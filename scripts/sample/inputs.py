"""The scripted agents' actions: how each is written, done with xdotool, and given as pyautogui code."""

import time

from trajectories.actions import Action

from .desktop import Desktop

Point = tuple[int, int]

DONE = Action(type="done")
FAIL = Action(type="fail")
KEYSYMS = {"enter": "Return", "esc": "Escape", "tab": "Tab", "end": "End", "delete": "Delete", "f2": "F2"}
DRAG_MOVES = 12


def click(at: Point, *keys: str) -> Action:
    return Action(type="click", x=at[0], y=at[1], keys=keys)


def double_click(at: Point) -> Action:
    return Action(type="click", x=at[0], y=at[1], count=2)


def right_click(at: Point) -> Action:
    return Action(type="click", x=at[0], y=at[1], button="right")


def drag(start: Point, end: Point) -> Action:
    return Action(type="drag", x=start[0], y=start[1], to_x=end[0], to_y=end[1])


def scroll(at: Point, down: int) -> Action:
    return Action(type="scroll", x=at[0], y=at[1], dy=down)


def write(text: str) -> Action:
    return Action(type="type", text=text)


def press(*keys: str) -> Action:
    return Action(type="hotkey", keys=keys)


def wait(seconds: int) -> Action:
    return Action(type="wait", seconds=seconds)


def perform(action: Action, desktop: Desktop) -> None:
    if action.type == "wait":
        time.sleep(action.seconds or 0)
    elif action.type not in ("done", "fail"):
        desktop.run("xdotool", *map(str, _xdotool_words(action)))


def _xdotool_words(action: Action) -> list[object]:
    move = ["mousemove", action.x, action.y, "sleep", 0.1]
    keys = "+".join(KEYSYMS.get(key, key) for key in action.keys)
    match action.type:
        case "click":
            clicks = ["click", "--repeat", action.count, "--delay", 60, 3 if action.button == "right" else 1]
            return [*move, "keydown", keys, *clicks, "keyup", keys] if keys else [*move, *clicks]
        case "drag":
            # GTK starts a drag only after several motion events.
            x, y, to_x, to_y = (value or 0 for value in (action.x, action.y, action.to_x, action.to_y))
            words = [*move, "mousedown", 1]
            for share in (n / DRAG_MOVES for n in range(1, DRAG_MOVES + 1)):
                words += ["sleep", 0.08, "mousemove", round(x + (to_x - x) * share), round(y + (to_y - y) * share)]
            return [*words, "sleep", 0.2, "mouseup", 1]
        case "scroll":
            return [*move, "click", "--repeat", abs(action.dy), "--delay", 40, 5 if action.dy > 0 else 4]
        case "type":
            # Slowly, since the calculator drops a key whose button is still down. To xdotool, Return is \r.
            return ["type", "--delay", 220, "--", action.text.replace("\n", "\r")]
        case "hotkey":
            return ["key", keys]
    raise ValueError(f"cannot perform {action.type}")


def as_pyautogui(action: Action) -> str:
    """The action as an OSWorld agent would have logged it."""
    at = f"{action.x}, {action.y}"
    match action.type:
        case "click":
            name = "rightClick" if action.button == "right" else "doubleClick" if action.count == 2 else "click"
            down = [f"pyautogui.keyDown({key!r})" for key in action.keys]
            up = [f"pyautogui.keyUp({key!r})" for key in action.keys]
            return "\n".join([*down, f"pyautogui.{name}({at})", *up])
        case "drag":
            return f"pyautogui.moveTo({at})\npyautogui.dragTo({action.to_x}, {action.to_y}, duration=1)"
        case "scroll":
            return f"pyautogui.scroll({-action.dy}, x={action.x}, y={action.y})"
        case "type":
            return f"pyautogui.write({action.text!r}, interval=0.1)"
        case "hotkey":
            return f"pyautogui.{'hotkey' if len(action.keys) > 1 else 'press'}({', '.join(map(repr, action.keys))})"
        case "wait":
            return f"time.sleep({action.seconds})"
        case "done" | "fail":
            return action.type.upper()
    raise ValueError(f"cannot write {action.type} as code")
