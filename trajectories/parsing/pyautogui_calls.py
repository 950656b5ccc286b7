"""What each call of pyautogui, and of the few modules used beside it, does to the desktop."""

from projects import limits
from trajectories.parsing.arguments import NotUnderstood, as_button, as_count, as_key, as_keys, as_number, as_text
from trajectories.parsing.gestures import Gestures, Point

# Each function's parameters in order, as far as they matter here. Later ones set only speed and logging.
_PARAMETERS = {
    "click": ("x", "y", "clicks", "interval", "button"),
    **dict.fromkeys(("doubleClick", "tripleClick"), ("x", "y", "interval", "button")),
    **dict.fromkeys(("leftClick", "rightClick", "middleClick", "moveTo"), ("x", "y")),
    **dict.fromkeys(("mouseDown", "mouseUp"), ("x", "y", "button")),
    **dict.fromkeys(("move", "moveRel"), ("xOffset", "yOffset")),
    "dragTo": ("x", "y", "duration", "tween", "button", "logScreenshot", "_pause", "mouseDownUp"),
    **dict.fromkeys(
        ("drag", "dragRel"),
        ("xOffset", "yOffset", "duration", "tween", "button", "logScreenshot", "_pause", "mouseDownUp"),
    ),
    **dict.fromkeys(("scroll", "vscroll", "hscroll"), ("clicks", "x", "y")),
    **dict.fromkeys(("write", "typewrite"), ("message",)),
    "press": ("keys", "presses"),
    **dict.fromkeys(("hotkey", "shortcut"), ("keys",)),
    **dict.fromkeys(("keyDown", "keyUp"), ("key",)),
    **dict.fromkeys(("sleep", "wait"), ("seconds",)),
    "screenshot": ("imageFilename", "region"),
    "terminate": ("status", "answer"),
    **dict.fromkeys(("copy", "call_user"), ("text",)),
}
_MANNER = {"duration", "interval", "tween", "logScreenshot", "_pause"}
_ELSEWHERE = {"time.sleep": "sleep", "pyperclip.copy": "copy", "call_user": "call_user"}


def perform(gestures: Gestures, name: str, args: list[object], keywords: dict[str, object], source: str) -> None:
    """Reports the call `name`, which includes its module, or raises `NotUnderstood` before anything is reported."""
    module, _, function = name.partition(".")
    function = function if module in ("pyautogui", "computer") and function != "copy" else _ELSEWHERE.get(name, "")
    parameters = _PARAMETERS.get(function)
    if parameters is None or keywords.keys() - {*parameters, *_MANNER}:
        raise NotUnderstood
    if function in ("hotkey", "shortcut") and len(args) > 1:
        args = [args]
    given = dict(zip(parameters, args, strict=False)) | keywords
    if {"x", "xOffset"} & set(parameters):
        _use_mouse(gestures, function, given)
    else:
        _use_the_rest(gestures, function, given, source)


def _use_mouse(gestures: Gestures, function: str, given: dict[str, object]) -> None:
    at = _offset(gestures, given) if "xOffset" in _PARAMETERS[function] else _point(gestures, given)
    button = as_button(given.get("button"))
    match function:
        case "click":
            gestures.click(at, button, as_count(given.get("clicks", 1)))
        case "doubleClick" | "tripleClick":
            gestures.click(at, button, 2 if function == "doubleClick" else 3)
        case "leftClick" | "rightClick" | "middleClick":
            gestures.click(at, as_button(function.removesuffix("Click")))
        case "mouseDown":
            gestures.mouse_down(at, button)
        case "mouseUp":
            gestures.mouse_up(at, button)
        case "scroll" | "vscroll":
            gestures.scroll(at, down=-as_number(given.get("clicks")))  # pyautogui counts upwards.
        case "hscroll":
            gestures.scroll(at, right=as_number(given.get("clicks")))
        case "dragTo" | "drag" | "dragRel" if at and given.get("mouseDownUp", True):
            gestures.drag(at, button)
        case _:
            gestures.move(at)


def _use_the_rest(gestures: Gestures, function: str, given: dict[str, object], source: str) -> None:
    match function:
        case "write" | "typewrite" if isinstance(given.get("message"), list | tuple):
            _press_each(gestures, as_keys(given["message"]), 1)
        case "write" | "typewrite":
            gestures.write(as_text(given.get("message")))
        case "press":
            _press_each(gestures, as_keys(given.get("keys")), as_count(given.get("presses", 1)))
        case "hotkey" | "shortcut":
            gestures.press(as_keys(given.get("keys")))
        case "keyDown":
            gestures.key_down(as_key(given.get("key")))
        case "keyUp":
            gestures.key_up(as_key(given.get("key")))
        case "sleep" | "wait":
            gestures.wait(as_number(given.get("seconds", 0)))
        case "copy":
            text = given.get("text")
            gestures.copy(as_text(text) if isinstance(text, str) else str(as_number(text)), source)
        case "screenshot":
            gestures.signal("screenshot")
        case "call_user":
            gestures.signal("ask_user", as_text(given.get("text", "")))
        case "terminate":
            gestures.signal("done" if given.get("status", "success") == "success" else "fail")


def _press_each(gestures: Gestures, keys: tuple[str, ...], times: int) -> None:
    if len(set(keys)) == 1:
        gestures.press(keys[:1], as_count(times * len(keys)))
        return
    if times * len(keys) > limits.ACTIONS_IN_STEP:
        raise NotUnderstood
    for key in keys * times:
        gestures.press((key,))


def _point(gestures: Gestures, given: dict[str, object]) -> Point | None:
    x, y = given.get("x"), given.get("y")
    match x:
        case None if y is None:
            return None
        case [first, second] if y is None:
            return gestures.point(first, second)
        case [left, top, width, height] if y is None:  # A box stands for its centre.
            return gestures.point(as_number(left) + as_number(width) // 2, as_number(top) + as_number(height) // 2)
    if gestures.pointer and (x is None or y is None):
        return gestures.point(gestures.pointer.x if x is None else x, gestures.pointer.y if y is None else y)
    return gestures.point(x, y)


def _offset(gestures: Gestures, given: dict[str, object]) -> Point:
    match given.get("xOffset"):
        case [dx, dy]:
            return gestures.offset(dx, dy)
        case dx:
            return gestures.offset(dx or 0, given.get("yOffset") or 0)
