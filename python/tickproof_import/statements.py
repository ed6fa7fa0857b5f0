"""Translates the statements of an `update`.

Python's `update` reads the previous state and returns the next, while a body assigns in place.
So the node's variables are written only where Python returns.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Sequence

import regelum
from regelum.core._base import _BoundPortNamespace

from . import arithmetic, values
from .builder import Builder, Line
from .constants import Constants
from .declarations import Declarations, Node
from .errors import UntranslatableError
from .expressions import Expressions, quote
from .terms import FALSE, TRUE, Term
from .values import Fixed, Record, Value

Scope = dict[str, Value]


def is_plain_namespace(namespace: object, base: type) -> bool:
    """Whether a `State` or `Inputs` class stores and hands back its fields unchanged."""
    if not isinstance(namespace, type) or not issubclass(namespace, base):
        return False
    hooks = ("__new__", "__init__", "__setattr__", "__getattribute__")
    return type(namespace) is type and all(
        getattr(namespace, hook) is getattr(base, hook) for hook in hooks
    )


class Statements:
    def __init__(
        self,
        builder: Builder,
        constants: Constants,
        declarations: Declarations,
        node: Node,
        parameters: Scope,
        look_up_outer: Callable[[str], Value],
    ) -> None:
        self._builder = builder
        self._node = node
        self._scope = parameters
        self._expressions = Expressions(
            builder,
            constants,
            declarations.enums,
            lambda name: self._scope.get(name) or look_up_outer(name),
        )

    def block(self, statements: Sequence[ast.stmt]) -> bool:
        """Returns whether every path through the statements ends in `return`."""
        for index, statement in enumerate(statements):
            try:
                if isinstance(statement, ast.Return):
                    self._return(statement.value)
                    return True
                if isinstance(statement, ast.If):
                    if any(isinstance(inner, ast.Return) for inner in ast.walk(statement)):
                        return self._if(statement, statements[index + 1 :])
                    self._if(statement, [])
                else:
                    self._simple(statement)
            except UntranslatableError as error:
                error.line = error.line or statement.lineno
                raise
        return False

    def _simple(self, statement: ast.stmt) -> None:
        evaluate = self._expressions.value
        match statement:
            case ast.Pass() | ast.Expr(ast.Constant()) | ast.AnnAssign(ast.Name(), value=None):
                pass
            case ast.Assign([ast.Name(name)], source) | ast.AnnAssign(
                ast.Name(name), value=ast.expr() as source
            ):
                self._bind({name: evaluate(source)})
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(sources)):
                names = [target.id for target in targets if isinstance(target, ast.Name)]
                if not len(names) == len(targets) == len(sources):
                    raise UntranslatableError(f"{quote(statement)} is not a plain assignment")
                self._bind(dict(zip(names, map(evaluate, sources), strict=True)))
            case ast.Assign(targets, source) if all(isinstance(each, ast.Name) for each in targets):
                self._bind(dict.fromkeys(map(ast.unparse, targets), evaluate(source)))
            case ast.AugAssign(ast.Name(name) as target, kind, source):
                result = arithmetic.binary(self._builder, evaluate(target), kind, evaluate(source))
                self._bind({name: result})
            case ast.Assert(test):
                condition = self._expressions.condition(test)
                self._builder.emit(f"assert {condition.text};", statement.lineno)
            case ast.Expr(ast.Call(function)):
                raise UntranslatableError(f"it calls {quote(function)}")
            case _:
                raise UntranslatableError(f"{quote(statement)} is not translated")

    def _bind(self, assigned: Scope) -> None:
        targets: list[Term] = []
        sources: list[Term] = []
        for name, value in assigned.items():
            self._scope[name] = value
            if isinstance(value, Term):
                # A copy, because the variables in the term may be assigned again.
                self._scope[name] = local = self._builder.local(name, value.sort)
                targets.append(local)
                sources.append(values.convert(value, value.sort))
        if targets:
            self._builder.assign(targets, sources)

    def _if(self, statement: ast.If, continuation: Sequence[ast.stmt]) -> bool:
        """Each branch takes its own copy of `continuation`, so a `return` needs no jump."""
        test = self._expressions.condition(statement.test)
        if test in (TRUE, FALSE):
            return self.block(
                [*(statement.body if test == TRUE else statement.orelse), *continuation]
            )
        before = self._scope
        branches: list[tuple[list[Line], Scope]] = []
        returns = []
        for body in (statement.body, statement.orelse):
            lines: list[Line] = []
            self._scope = dict(before)
            with self._builder.writing_to(lines):
                returns.append(self.block([*body, *continuation]))
            branches.append((lines, self._scope))
        self._scope = {} if any(returns) else self._join(branches)
        self._builder.branch(test, branches[0][0], branches[1][0])
        return all(returns)

    def _join(self, branches: list[tuple[list[Line], Scope]]) -> Scope:
        """Variables that one branch lacks, or that have no common type, become unreadable."""
        first, second = (scope for _, scope in branches)
        joined: Scope = {}
        for name in (name for name in first if name in second):
            if first[name] == second[name]:
                joined[name] = first[name]
                continue
            try:
                sort = self._expressions.common_sort(first[name], second[name])
                sources = [values.convert(scope[name], sort) for _, scope in branches]
            except UntranslatableError:
                continue
            joined[name] = local = self._builder.local(name, sort)
            for (lines, _), source in zip(branches, sources, strict=True):
                if source != local:
                    with self._builder.writing_to(lines):
                        self._builder.assign([local], [source])
        return joined

    def _return(self, result: ast.expr | None) -> None:
        fields = self._returned_fields(result)
        if fields.keys() != self._node.variables.keys():
            raise UntranslatableError("it does not return exactly the variables of its `State`")
        targets = [
            Term(self._node.variables[name].name, self._node.variables[name].sort)
            for name in fields
        ]
        sources = [
            values.convert(value, target.sort)
            for value, target in zip(fields.values(), targets, strict=True)
        ]
        reads_earlier_target = any(
            re.search(rf"(?<![.\w]){target.text}\b", later.text)
            for index, target in enumerate(targets)
            for later in sources[index + 1 :]
        )
        if reads_earlier_target:
            self._builder.assign(targets, sources)
        else:
            for target, source in zip(targets, sources, strict=True):
                self._builder.assign([target], [source])

    def _returned_fields(self, result: ast.expr | None) -> Scope:
        evaluate = self._expressions.value
        match result:
            case ast.Call(function, [], keywords) if _builds_state(evaluate(function)):
                if all(keyword.arg for keyword in keywords):
                    return {str(keyword.arg): evaluate(keyword.value) for keyword in keywords}
            case ast.Dict(keys, entries):
                names = [key.value for key in keys if isinstance(key, ast.Constant)]
                if len(names) == len(keys) and all(isinstance(name, str) for name in names):
                    return dict(zip(map(str, names), map(evaluate, entries), strict=True))
            case ast.Name() if isinstance(record := evaluate(result), Record):
                return dict(record.fields)
        raise UntranslatableError(
            "it does not return a `State(...)` or a dictionary written in place"
        )


def _builds_state(function: Value) -> bool:
    if not isinstance(function, Fixed):
        return False
    builder = function.value
    if isinstance(builder, _BoundPortNamespace):
        builder = builder._nested_cls
    return builder is dict or is_plain_namespace(builder, regelum.NodeState)
