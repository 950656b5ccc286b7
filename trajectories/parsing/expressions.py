"""Works out the constants in logged code from its syntax tree, within a budget. Nothing is run."""

import ast
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from trajectories.parsing.arguments import NotUnderstood, TooMuch, as_count, as_number

_ARITHMETIC: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,  # In floats, which overflow at once where integers would grow.
}
_NUMBER_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "int": int,
    "float": float,
    "abs": abs,
    "min": min,
    "max": max,
    "round": lambda number, digits=None: round(number, digits and min(as_count(digits), 20)),
    "range": range,
}
_SEQUENCES = (str, list, tuple, range)
_CHARACTERS_A_UNIT = 10


class Budget:
    """A unit is a node of the tree visited, or an item or a few characters made or used."""

    def __init__(self, units: int) -> None:
        self._units = units

    def spend(self, units: int = 1) -> None:
        self._units -= units
        if self._units < 0:
            raise TooMuch

    def spend_on(self, value: object, times: int = 1) -> None:
        if isinstance(value, str):
            self.spend(len(value) * times // _CHARACTERS_A_UNIT)
        elif isinstance(value, _SEQUENCES):
            self.spend(len(value) * times)


class Expressions:
    def __init__(self, budget: Budget, ask: Callable[[ast.expr], object]) -> None:
        """`ask` gives the value of a call to a function without arguments, such as `pyautogui.size()`."""
        self.variables: dict[str, object] = {}
        self._budget = budget
        self._ask = ask

    def value(self, node: ast.expr) -> object:
        self._budget.spend()
        try:
            return self._value(node)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise NotUnderstood from error

    def values(self, nodes: list[ast.expr]) -> list[object]:
        found: list[object] = []
        for node in nodes:
            found += self.items(node.value) if isinstance(node, ast.Starred) else [self.value(node)]
        return found

    def items(self, node: ast.expr) -> Sequence[object]:
        value = self.value(node)
        if not isinstance(value, _SEQUENCES):
            raise NotUnderstood
        self._budget.spend(len(value))
        return value

    def assign(self, target: ast.expr, value: object) -> None:
        self._budget.spend()
        match target:
            case ast.Name(name):
                self.variables[name] = value
            case ast.Tuple(targets) | ast.List(targets) if isinstance(value, _SEQUENCES) and len(value) == len(targets):
                for inner, item in zip(targets, value, strict=True):
                    self.assign(inner, item)
            case _:
                raise NotUnderstood

    def _value(self, node: ast.expr) -> object:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self.variables[name]
            case ast.Tuple(items):
                return tuple(self.values(items))
            case ast.List(items):
                return self.values(items)
            case ast.Dict(keys, items) if all(isinstance(key, ast.Constant) for key in keys):
                return dict(zip(self.values([key for key in keys if key]), self.values(items), strict=True))
            case ast.UnaryOp(ast.USub(), operand):
                return -as_number(self.value(operand))
            case ast.UnaryOp(ast.UAdd(), operand):
                return as_number(self.value(operand))
            case ast.BinOp(left, operation, right):
                return self._combine(self.value(left), operation, self.value(right))
            case ast.Subscript(container, index):
                return self._item(self.value(container), self.value(index))
            case ast.JoinedStr(pieces):
                return "".join(self._as_string(self.value(piece)) for piece in pieces)
            case ast.FormattedValue(inner, conversion=-1, format_spec=None):
                return self.value(inner)
            case ast.Call(ast.Name(name), [argument], []) if name == "str":
                return self._as_string(self.value(argument))
            case ast.Call(ast.Name(name), [argument], []) if name == "len":
                return len(self.items(argument))
            case ast.Call(ast.Name(name), [argument], []) if name == "enumerate":
                return list(enumerate(self.items(argument)))
            case ast.Call(ast.Name(name), arguments, []) if name in _NUMBER_FUNCTIONS:
                return _NUMBER_FUNCTIONS[name](*map(as_number, self.values(arguments)))
            case ast.Call(function, [], []):
                return self._ask(function)
        raise NotUnderstood

    def _combine(self, left: Any, operation: ast.operator, right: Any) -> object:
        if isinstance(operation, ast.Mult) and isinstance(right, _SEQUENCES):
            left, right = right, left
        if not isinstance(left, _SEQUENCES):
            return as_number(_ARITHMETIC[type(operation)](as_number(left), as_number(right)))
        # The result is paid for before it is made.
        if isinstance(operation, ast.Add):
            self._budget.spend_on(left)
            self._budget.spend_on(right)
            return operator.add(left, right)
        if isinstance(operation, ast.Mult):
            self._budget.spend_on(left, times=as_count(right))
            return operator.mul(left, right)
        raise NotUnderstood

    def _item(self, container: Any, index: object) -> object:
        if not isinstance(index, str | int):  # Hashing nested tuples can take for ever.
            raise NotUnderstood
        return container[index]

    def _as_string(self, value: object) -> str:
        self._budget.spend_on(value)
        return value if isinstance(value, str) else str(as_number(value))
