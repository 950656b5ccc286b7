"""Follows logged Python code statement by statement, through its syntax tree. The code is never run."""

import ast
import io
import re
import tokenize
import warnings
from contextlib import suppress

from projects.text import storable
from trajectories.parsing.arguments import NotUnderstood, TooMuch, as_keys
from trajectories.parsing.expressions import Budget, Expressions
from trajectories.parsing.gestures import Gestures
from trajectories.parsing.pyautogui_calls import perform

_FILE_NAME = "<logged code>"
_WORD = re.compile(r"(?:# Unrecognized action type: )?(done|fail|wait|call_user)", re.IGNORECASE)


def follow_code(source: str, gestures: Gestures, budget: Budget) -> str:
    """Reports what the code does, and returns its comments."""
    source = source.strip()
    if word := _WORD.fullmatch(source):
        _follow_word(word[1].lower(), gestures)
        return ""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=_FILE_NAME)  # Such as for "\d" in a string.
            tree = ast.parse(source, _FILE_NAME)
    except (SyntaxError, ValueError):
        # Python runs none of such code, not even the sound lines, so the pointer stays where it was.
        gestures.signal("other", source)
        return ""
    except MemoryError as error:  # The parser's way of saying that the code is nested too deeply.
        raise TooMuch from error
    _Statements(source, gestures, budget).follow(tree.body)
    return _comments(source, tree)


def _follow_word(word: str, gestures: Gestures) -> None:
    if word == "wait":
        gestures.wait()
    else:
        gestures.signal("done" if word == "done" else "fail" if word == "fail" else "ask_user")


def _comments(source: str, tree: ast.Module) -> str:
    """Some agents write their reasoning as comments, and some as a string on its own."""
    found = []
    for statement in tree.body:
        match statement:
            case ast.Expr(ast.Constant(str(text))):
                found.append((statement.lineno, text.strip()))
    if "#" in source:
        with suppress(tokenize.TokenError, SyntaxError):
            tokens = tokenize.generate_tokens(io.StringIO(source, newline=None).readline)
            found += [(token.start[0], token.string.lstrip("# ")) for token in tokens if token.type == tokenize.COMMENT]
    return storable("\n".join(text.strip() for _, text in sorted(found) if text))


class _Statements:
    def __init__(self, source: str, gestures: Gestures, budget: Budget) -> None:
        self._lines = source.encode().splitlines(keepends=True)  # The tree counts columns in bytes.
        self._gestures = gestures
        self._budget = budget
        self._expressions = Expressions(self._budget, self._ask)
        self._imported: dict[str, str] = {}

    def follow(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self._budget.spend()
            try:
                self._follow(statement)
            except NotUnderstood:
                self._give_up_on(statement)

    def _follow(self, statement: ast.stmt) -> None:
        expressions = self._expressions
        match statement:
            case ast.Expr(ast.Call() as call):
                self._call(call)
            case ast.Expr(ast.Name("DONE" | "FAIL" | "WAIT" as word)):
                _follow_word(word.lower(), self._gestures)
            case ast.Expr(ast.Constant()) | ast.Pass() | ast.Assert():
                pass
            case ast.Import(names):
                self._imported |= {name.asname: name.name for name in names if name.asname}
            case ast.ImportFrom(module, names):
                self._imported |= {name.asname or name.name: f"{module}.{name.name}" for name in names}
            case ast.Assign([ast.Attribute(ast.Name() as module)]) if self._name(module) == "pyautogui":
                pass  # A setting, such as FAILSAFE.
            case ast.Assign(targets, value):
                assigned = expressions.value(value)
                for target in targets:
                    expressions.assign(target, assigned)
            case ast.AugAssign(ast.Name() as target, operation, value):
                expressions.assign(target, expressions.value(ast.BinOp(target, operation, value)))
            case ast.For(target, items, body, []) if not self._may_end_early(statement):
                for item in expressions.items(items):
                    expressions.assign(target, item)
                    self.follow(body)
            case ast.With([ast.withitem(ast.Call(function, [keys]))], body) if self._name(function) == "pyautogui.hold":
                self._hold(as_keys(expressions.value(keys)), body)
            case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]), body):
                self.follow(body)
            case ast.Try(body, _, otherwise, finally_):
                self.follow([*body, *otherwise, *finally_])
            case _:
                raise NotUnderstood

    def _call(self, call: ast.Call) -> None:
        name = self._name(call.func)
        if name == "print" and not any(isinstance(node, ast.Call) for node in self._walk(call)[1:]):
            return
        args = self._expressions.values([ast.Constant(None) if self._is_tween(item) else item for item in call.args])
        keywords = {
            keyword.arg or "**": self._expressions.value(keyword.value)
            for keyword in call.keywords
            if keyword.arg != "tween"
        }
        for value in (*args, *keywords.values()):
            self._budget.spend_on(value)
        perform(self._gestures, name, args, keywords, self._source(call) if name == "pyperclip.copy" else "")

    def _hold(self, keys: tuple[str, ...], body: list[ast.stmt]) -> None:
        self._budget.spend_on(keys)
        for key in keys:
            self._gestures.key_down(key)
        self.follow(body)
        for key in reversed(keys):
            self._gestures.key_up(key)

    def _give_up_on(self, statement: ast.stmt) -> None:
        """The statement is shown as it is, and whatever it may have changed is no longer known."""
        variables = self._expressions.variables
        for node in self._walk(statement):
            if isinstance(node, ast.Name) and (
                isinstance(node.ctx, ast.Store | ast.Del) or isinstance(variables.get(node.id), list | dict)
            ):
                variables.pop(node.id, None)
        self._gestures.other(self._source(statement))

    def _ask(self, function: ast.expr) -> object:
        pointer, screen = self._gestures.pointer, self._gestures.screen
        match self._name(function):
            case "pyautogui.size" if screen:
                return screen
            case "pyautogui.position" if pointer and not pointer.unscaled:
                return pointer.x, pointer.y
        raise NotUnderstood

    def _name(self, node: ast.expr) -> str:
        """As `module.function`, whatever it was imported as."""
        match node:
            case ast.Name(name):
                return self._imported.get(name, name)
            case ast.Attribute(ast.Name(module), function):
                return f"{self._imported.get(module, module)}.{function}"
        return ""

    def _is_tween(self, node: ast.expr) -> bool:
        return self._name(node).startswith(("pyautogui.ease", "pyautogui.linear"))

    def _may_end_early(self, loop: ast.stmt) -> bool:
        return any(isinstance(node, ast.Break | ast.Continue | ast.Raise) for node in self._walk(loop))

    def _walk(self, root: ast.AST) -> list[ast.AST]:
        nodes = list(ast.walk(root))
        self._budget.spend(len(nodes) // 2)
        return nodes

    def _source(self, node: ast.stmt | ast.expr) -> str:
        """`ast.get_source_segment` splits the whole source again for every node."""
        lines = self._lines[node.lineno - 1 : node.end_lineno]
        lines[-1] = lines[-1][: node.end_col_offset]
        source = b"".join(lines)[node.col_offset :].decode(errors="replace")
        self._budget.spend_on(source)
        return source
