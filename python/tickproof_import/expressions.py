"""Translates the expressions of an `update`. Whatever is not listed here is refused."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from enum import Enum

from . import arithmetic, terms, values
from .builder import Builder, Line
from .constants import Constants
from .errors import UntranslatableError
from .terms import BOOL, FALSE, TRUE, Sort, Term
from .values import Fixed, Record, Value

_COMPARISONS = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}


def quote(node: ast.AST) -> str:
    text = ast.unparse(node).partition("\n")[0]
    return f"`{text}`" if len(text) <= 50 else f"`{text[:47]}...`"


class Expressions:
    def __init__(
        self,
        builder: Builder,
        constants: Constants,
        enums: dict[type[Enum], Sort],
        look_up: Callable[[str], Value],
    ) -> None:
        self._builder = builder
        self._constants = constants
        self._enums = enums
        self._look_up = look_up

    def value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(constant):
                return Fixed(constant)
            case ast.Name(name):
                return self._look_up(name)
            case ast.Attribute(owner, name):
                return self._attribute(self.value(owner), name)
            case ast.BinOp(left, kind, right):
                return arithmetic.binary(self._builder, self.value(left), kind, self.value(right))
            case ast.UnaryOp(ast.Not(), operand):
                test = self.condition(operand)
                return {TRUE: FALSE, FALSE: TRUE}.get(test) or terms.prefix("!", test)
            case ast.UnaryOp(ast.USub(), operand):
                return arithmetic.negate(self.value(operand))
            case ast.UnaryOp(ast.UAdd(), operand):
                number = self.value(operand)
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
                return self._call(node)
        raise UntranslatableError(f"{quote(node)} is not plain arithmetic")

    def condition(self, node: ast.expr) -> Term:
        """Only the truth matters here, so `and` and `or` may mix operands of any types."""
        if isinstance(node, ast.BoolOp):
            return values.truth(self._short_circuit(node.op, node.values, self.condition))
        return values.truth(self.value(node))

    def common_sort(self, first: Value, second: Value) -> Sort:
        if values.is_boolean(first) and values.is_boolean(second):
            return BOOL
        enum = values.enum_of(first)
        if enum is not None and enum is values.enum_of(second) and enum in self._enums:
            return self._enums[enum]
        return values.numeric_sort(first, second)

    def _attribute(self, owner: Value, name: str) -> Value:
        if isinstance(owner, Record) and name in owner.fields:
            return owner.fields[name]
        if (enum := values.enum_of(owner)) and name == "value":
            if any("value" in vars(base) for base in enum.__mro__ if base is not Enum):
                raise UntranslatableError(f"`{enum.__name__}` redefines `value`")
            if isinstance(owner, Fixed):
                return Fixed(owner.value.value)
            if isinstance(owner, Term):
                sort = values.numeric_sort(*(Fixed(member.value) for member in enum))
                return values.by_member(owner, lambda member: terms.literal(member.value, sort))
        if isinstance(owner, Fixed):
            return Fixed(self._constants.attribute(owner.value, name))
        raise UntranslatableError(f"it takes `.{name}` of {values.describe(owner)}")

    def _call(self, node: ast.Call) -> Value:
        refusal = UntranslatableError(f"it calls {quote(node.func)}")
        try:
            function = self.value(node.func)
        except UntranslatableError as error:
            raise refusal from error
        if not isinstance(function, Fixed) or node.keywords:
            raise refusal
        if not any(function.value is known for known in arithmetic.FUNCTIONS):
            raise refusal
        arguments = [self.value(argument) for argument in node.args]
        return arithmetic.call(self._builder, function.value, arguments)

    def _short_circuit(
        self, kind: ast.boolop, operands: Sequence[ast.expr], evaluate: Callable[[ast.expr], Value]
    ) -> Value:
        first = evaluate(operands[0])
        if len(operands) == 1:
            return first

        def rest() -> Value:
            return self._short_circuit(kind, operands[1:], evaluate)

        test = values.truth(first)
        is_and = isinstance(kind, ast.And)
        decided = (FALSE if is_and else TRUE) if values.is_boolean(first) else first
        if is_and:
            return self._choose(test, rest, lambda: decided)
        return self._choose(test, lambda: decided, rest)

    def _choose(
        self, test: Term, then: Callable[[], Value], otherwise: Callable[[], Value]
    ) -> Value:
        """Evaluates only the chosen side, since the other may divide by zero."""
        if test in (TRUE, FALSE):
            return then() if test == TRUE else otherwise()
        then_block: list[Line] = []
        otherwise_block: list[Line] = []
        with self._builder.writing_to(then_block):
            then_value = then()
        with self._builder.writing_to(otherwise_block):
            otherwise_value = otherwise()
        sort = self.common_sort(then_value, otherwise_value)
        first, second = values.convert(then_value, sort), values.convert(otherwise_value, sort)
        if then_block or otherwise_block:
            result = self._builder.temporary("chosen", sort)
            for block, term in ((then_block, first), (otherwise_block, second)):
                with self._builder.writing_to(block):
                    self._builder.assign([result], [term])
            self._builder.branch(test, then_block, otherwise_block)
            return result
        if second == FALSE:
            return terms.junction("&&", [test, first])
        if first == TRUE:
            return terms.junction("||", [test, second])
        return terms.conditional(test, first, second)

    def _comparison_chain(
        self, left: Value, kinds: Sequence[ast.cmpop], operands: Sequence[ast.expr]
    ) -> Value:
        kind = kinds[0]
        if isinstance(kind, ast.In | ast.NotIn):
            if len(kinds) > 1:
                raise UntranslatableError("`in` is chained with another comparison")
            found = self._contains(operands[0], left)
            return found if isinstance(kind, ast.In) else terms.prefix("!", found)
        right = self.value(operands[0])
        if isinstance(kind, ast.Is | ast.IsNot):
            test = _identity(left, "==" if isinstance(kind, ast.Is) else "!=", right)
        else:
            test = values.compare(left, _COMPARISONS[type(kind)], right)
        if len(kinds) == 1:
            return test
        return self._choose(
            test, lambda: self._comparison_chain(right, kinds[1:], operands[1:]), lambda: FALSE
        )

    def _contains(self, container: ast.expr, item: Value) -> Term:
        if isinstance(container, ast.Tuple | ast.List | ast.Set):
            elements = [self.value(element) for element in container.elts]
        else:
            collection = self.value(container)
            # A list or a set could be changed in place.
            if not isinstance(collection, Fixed) or type(collection.value) is not tuple:
                raise UntranslatableError(f"{quote(container)} is not a constant tuple")
            elements = [Fixed(element) for element in collection.value]
        if (
            isinstance(container, ast.Set)
            and len({values.enum_of(each) for each in (item, *elements)}) > 1
        ):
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
