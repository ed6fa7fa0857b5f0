"""Translates expressions. Whatever is not listed here has an unknown value."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from enum import Enum

from . import arithmetic, terms, values
from .calls import Calls, Inline
from .errors import MayRaiseError, UntranslatableError
from .frames import Frame, quote
from .terms import FALSE, TRUE, Term
from .values import Fixed, Group, Record, Unknown, Value

_COMPARISONS = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
# These evaluate each of their parts exactly once.
_EAGER = (ast.Dict, ast.FormattedValue, ast.JoinedStr, ast.List, ast.Set, ast.Slice, ast.Starred)


class Expressions:
    def __init__(self, frame: Frame, inline: Inline) -> None:
        self._frame = frame
        self._builder = frame.builder
        self._hazards = frame.program.hazards
        self._calls = Calls(frame, inline)

    def value(self, node: ast.expr) -> Value:
        with self._builder.at(self._frame.locate(node)):
            return self._attempt(lambda: self._value(node))

    def condition(self, node: ast.expr) -> Term | Unknown:
        """Only the truth matters here, so `and` and `or` may mix operands of any types."""
        with self._builder.at(self._frame.locate(node)):
            if isinstance(node, ast.BoolOp):
                return self._truth(self._short_circuit(node.op, node.values, self.condition))
            return self._truth(self.value(node))

    def binary(self, left: Value, kind: ast.operator, right: Value) -> Value:
        result = self._attempt(lambda: arithmetic.binary(self._builder, left, kind, right))
        if not isinstance(result, Unknown):
            return result
        cause = self._given_up([left, right], result)
        return arithmetic.unknown_binary(self._builder, left, kind, right, cause)

    def _attempt(self, translate: Callable[[], Value]) -> Value:
        try:
            return translate()
        except UntranslatableError as error:
            if isinstance(error, MayRaiseError):
                self._builder.leave_open_here(error.claim, str(error))
            return self._builder.unknown(error)

    def _given_up(self, operands: Sequence[Value], otherwise: Unknown) -> Unknown:
        """The result of an untranslated operation, blamed on an unknown operand if any."""
        cause = values.first_unknown(*operands) or otherwise
        for operand in operands:
            self._frame.escape(operand, cause.reason)
        return Unknown(cause.reason, cause.location)

    def _truth(self, value: Value) -> Term | Unknown:
        result = value if isinstance(value, Unknown) else self._attempt(lambda: values.truth(value))
        assert isinstance(result, Term | Unknown)
        return result

    def _value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(constant):
                return Fixed(constant)
            case ast.Name(name):
                found = self._attempt(lambda: self._frame.look_up(name))
                if isinstance(found, Unknown) and name not in self._frame.scope:
                    self._builder.leave_open(self._hazards.behind_name(name), found.reason)
                return found
            case ast.Attribute():
                return self._attribute(node)
            case ast.BinOp(left, kind, right):
                return self.binary(self.value(left), kind, self.value(right))
            case ast.UnaryOp(ast.Not(), operand):
                return _negation(self.condition(operand))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                number = self.value(operand)
                if isinstance(number, Unknown):
                    return number
                if isinstance(sign, ast.USub):
                    return arithmetic.negate(number)
                return values.convert(number, values.numeric_sort(number))
            case ast.BoolOp(kind, operands):
                return self._short_circuit(kind, operands, self.value)
            case ast.IfExp(test, then, otherwise):
                return self._choose(
                    self.condition(test), lambda: self.value(then), lambda: self.value(otherwise)
                )
            case ast.Compare(left, kinds, operands):
                return self._comparison_chain(self.value(left), kinds, operands)
            case ast.Call():
                return self._calls.call(node, self.value)
            case ast.Tuple(items) if not any(isinstance(item, ast.Starred) for item in items):
                return Group(tuple(map(self.value, items)))
            case ast.Dict(keys, entries) if all(map(_is_text, keys)):
                names = (ast.literal_eval(key) for key in keys if key)
                return Record(dict, dict(zip(names, map(self.value, entries), strict=True)))
            case ast.Subscript(owner, index):
                return self._item(node, self.value(owner), self.value(index))
        if not isinstance(node, (*_EAGER, ast.Tuple)):
            return self._frame.skip(node)
        parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
        return self._given_up(list(map(self.value, parts)), self._not_arithmetic(node))

    def _not_arithmetic(self, node: ast.expr) -> Unknown:
        return self._builder.unknown(f"{quote(node)} is not plain arithmetic")

    def _item(self, node: ast.expr, owner: Value, index: Value) -> Value:
        key = index.value if isinstance(index, Fixed) else None
        items = values.items(owner)
        if items is not None and type(key) is int:
            if not -len(items) <= key < len(items):
                raise MayRaiseError(f"{quote(node)} is out of range", "this index is never used")
            return items[key]
        if isinstance(owner, Record) and owner.kind is dict and owner.has(key):
            return owner.fields[str(key)]
        return self._given_up([owner, index], self._not_arithmetic(node))

    def _attribute(self, node: ast.Attribute) -> Value:
        owner = self.value(node.value)
        if isinstance(owner, Record) and owner.kind is not dict and owner.has(node.attr):
            return owner.fields[node.attr]
        result = self._attempt(lambda: self._other_attribute(owner, node.attr))
        if isinstance(result, Fixed) and isinstance(result.value, property):
            getter = result.value.fget
            if isinstance(owner, Fixed) and not isinstance(owner.value, type):
                return self._calls.apply(quote(node), Fixed(getter), [owner], {})
        if isinstance(result, Unknown):
            result = self._given_up([] if isinstance(owner, Fixed) else [owner], result)
            self._builder.leave_open(self._hazards.behind_attribute(node), result.reason)
        return result

    def _other_attribute(self, owner: Value, name: str) -> Value:
        if (enum := values.enum_of(owner)) and name == "value":
            if any("value" in vars(base) for base in enum.__mro__ if base is not Enum):
                raise UntranslatableError(f"`{enum.__name__}` redefines `value`")
            if isinstance(owner, Fixed):
                return Fixed(owner.value.value)
            if isinstance(owner, Term):
                sort = values.numeric_sort(*(Fixed(member.value) for member in enum))
                return values.by_member(owner, lambda member: terms.literal(member.value, sort))
        if isinstance(owner, Fixed):
            return Fixed(self._frame.program.constants.attribute(owner.value, name))
        if isinstance(owner, Record) and owner.has_escaped:
            raise UntranslatableError(f"code that is not translated may have changed `.{name}`")
        if isinstance(owner, Record) and not hasattr(owner.kind, name):
            raise MayRaiseError(f"there is no port `{name}`", "this is never read")
        raise UntranslatableError(f"it takes `.{name}` of {values.describe(owner)}")

    def _short_circuit(
        self, kind: ast.boolop, operands: Sequence[ast.expr], evaluate: Callable[[ast.expr], Value]
    ) -> Value:
        first = evaluate(operands[0])
        if len(operands) == 1:
            return first

        def rest() -> Value:
            return self._short_circuit(kind, operands[1:], evaluate)

        test = self._truth(first)
        is_and = isinstance(kind, ast.And)
        decided = (FALSE if is_and else TRUE) if values.is_boolean(first) else first
        if is_and:
            return self._choose(test, rest, lambda: decided)
        return self._choose(test, lambda: decided, rest)

    def _choose(
        self, test: Term | Unknown, then: Callable[[], Value], otherwise: Callable[[], Value]
    ) -> Value:
        """Evaluates only the chosen side, since the other may divide by zero."""
        if test in (TRUE, FALSE):
            return then() if test == TRUE else otherwise()
        fork = self._frame.fork(test)
        with self._builder.writing_to(fork.then):
            first = then()
        with self._builder.writing_to(fork.otherwise):
            second = otherwise()
        result = fork.merge("chosen", first, second)
        fork.close()
        return result

    def _comparison_chain(
        self, left: Value, kinds: Sequence[ast.cmpop], operands: Sequence[ast.expr]
    ) -> Value:
        kind, container = kinds[0], operands[0]
        is_listed = isinstance(kind, ast.In | ast.NotIn) and len(kinds) == 1
        if is_listed and isinstance(container, ast.List | ast.Set):
            right: Value = Group(tuple(map(self.value, container.elts)))
        else:
            right = self.value(container)

        def compare() -> Term | Unknown:
            if cause := values.first_unknown(left, right, *(values.items(right) or ())):
                return Unknown(cause.reason, cause.location)
            if isinstance(kind, ast.In | ast.NotIn):
                found = _contains(container, right, left)
                return found if isinstance(kind, ast.In) else _negation(found)
            if isinstance(kind, ast.Is | ast.IsNot):
                return _identity(left, "==" if isinstance(kind, ast.Is) else "!=", right)
            return values.compare(left, _COMPARISONS[type(kind)], right)

        test = self._truth(self._attempt(compare))
        if len(kinds) == 1:
            return test
        return self._choose(
            test, lambda: self._comparison_chain(right, kinds[1:], operands[1:]), lambda: FALSE
        )


def _is_text(key: ast.expr | None) -> bool:
    return isinstance(key, ast.Constant) and isinstance(key.value, str)


def _negation(test: Term | Unknown) -> Term | Unknown:
    if isinstance(test, Unknown):
        return Unknown(test.reason, test.location)
    return {TRUE: FALSE, FALSE: TRUE}.get(test) or terms.prefix("!", test)


def _contains(node: ast.expr, container: Value, item: Value) -> Term:
    elements = values.items(container)
    # A list or a set with a name could be changed in place.
    if elements is None:
        raise UntranslatableError(f"{quote(node)} is not a constant tuple")
    if isinstance(node, ast.Set) and len({values.enum_of(each) for each in (item, *elements)}) > 1:
        raise UntranslatableError("a set of mixed types depends on how they hash")
    return terms.junction("||", [values.compare(item, "==", element) for element in elements])


def _identity(left: Value, symbol: str, right: Value) -> Term:
    """`is` means `==` only for singletons. Even a declared `bool` may hold NumPy's own `True`."""
    enum = values.enum_of(left)
    if enum is not None and enum is values.enum_of(right):
        return values.compare(left, symbol, right)
    if isinstance(left, Fixed) and isinstance(right, Fixed) and right.value is None:
        return TRUE if (left.value is None) == (symbol == "==") else FALSE
    raise UntranslatableError("`is` is translated only for enum members and constant `None`")
