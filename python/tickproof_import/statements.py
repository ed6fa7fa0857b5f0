"""Translates the statements of an `update`, and of the functions that it calls."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence

from . import values
from .expressions import Expressions
from .frames import Frame, Scope
from .hazards import ASSERTION, RAISE
from .merging import Fork
from .sources import SCOPES
from .terms import FALSE, TRUE, Binding, Term
from .values import Fixed, Unknown, Value

# The result of statements that hand no value to a caller: they raise, or they end the update.
ENDED = Fixed(object())


def inline(frame: Frame) -> Value:
    """What the function returns."""
    for name, value in frame.scope.items():
        if isinstance(value, Term) and value.binding < Binding.PREFIX:
            frame.scope[name] = frame.builder.store(name, value)
    result = Statements(frame, lambda value: value or Fixed(None)).run()
    return frame.builder.unknown("the call always raises") if result is ENDED else result


class Statements:
    def __init__(self, frame: Frame, on_return: Callable[[Value | None], Value]) -> None:
        """`on_return` gets None where the function ends without a `return`."""
        self._frame = frame
        self._builder = frame.builder
        self._on_return = on_return
        self._expressions = Expressions(frame, inline)
        # A statement for the end, so that it is copied into branches like any other.
        self._end = ast.copy_location(ast.Return(None), frame.definition)

    def run(self) -> Value:
        result = self._block([*self._frame.definition.body, self._end])
        assert result is not None
        return result

    def _block(self, statements: Sequence[ast.stmt]) -> Value | None:
        """The result of the function, or None if execution goes on after the statements."""
        for index, statement in enumerate(statements):
            with self._builder.at(self._frame.locate(statement)):
                result = self._statement(statement, statements[index + 1 :])
            if result is not None:
                return result
        return None

    def _statement(self, statement: ast.stmt, rest: Sequence[ast.stmt]) -> Value | None:
        evaluate = self._expressions.value
        match statement:
            case ast.Return() if statement is self._end:
                return self._on_return(None)
            case ast.Return(result):
                return self._on_return(evaluate(result) if result else Fixed(None))
            case ast.Raise():
                self._builder.emit("assert false;", RAISE)
                return ENDED
            case ast.If():
                return self._if(statement, rest if any(_returns(statement)) else [])
            case ast.Pass() | ast.AnnAssign(ast.Name(), value=None):
                pass
            case ast.Expr(expression):
                evaluate(expression)
            case ast.Assign(targets, source) if all(map(_is_variables, targets)):
                value = evaluate(source)
                for target in targets:
                    self._assign(target, value)
            case ast.AnnAssign(ast.Name() as target, value=ast.expr() as source):
                self._assign(target, evaluate(source))
            case ast.AugAssign(ast.Name() as target, kind, source):
                self._assign(
                    target, self._expressions.binary(evaluate(target), kind, evaluate(source))
                )
            case ast.Assert(test):
                condition = self._expressions.condition(test)
                if isinstance(condition, Unknown):
                    self._builder.leave_open_here(ASSERTION, condition.reason)
                else:
                    self._builder.emit(f"assert {condition.text};", ASSERTION)
            case _:
                return self._skip(statement, rest)
        return None

    def _assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            if isinstance(value, Term):
                value = self._builder.store(target.id, value)
            self._frame.scope[target.id] = value
            return
        assert isinstance(target, ast.Tuple | ast.List)
        items = values.items(value)
        if items is None or len(items) != len(target.elts):
            cause = values.first_unknown(value) or self._builder.unknown("the unpacking is unclear")
            if items is not None:
                self._builder.leave_open_here("this is never reached", "the lengths differ")
            self._frame.escape(value, cause.reason)
            items = (Unknown(cause.reason, cause.location),) * len(target.elts)
        for part, item in zip(target.elts, items, strict=True):
            self._assign(part, item)

    def _skip(self, statement: ast.stmt, rest: Sequence[ast.stmt]) -> Value | None:
        """Each `return` inside is a way out that may or may not be taken."""
        cause = self._frame.skip(statement)
        exits = list(_returns(statement))
        if not exits:
            return None
        fork = self._frame.fork(cause)
        with self._builder.writing_to(fork.then):
            results = [self._block([each]) for each in exits]
            if _can_finish(statement):
                results.append(self._block(rest))
        fork.close()
        return self._doubtful(cause, results)

    def _if(self, statement: ast.If, continuation: Sequence[ast.stmt]) -> Value | None:
        """Each branch takes its own copy of `continuation`, so a `return` needs no jump."""
        test = self._expressions.condition(statement.test)
        if test in (TRUE, FALSE):
            taken = statement.body if test == TRUE else statement.orelse
            return self._block([*taken, *continuation])
        fork, before = self._frame.fork(test), self._frame.scope
        results: list[Value | None] = []
        going_on: list[Scope] = []
        for lines, body in ((fork.then, statement.body), (fork.otherwise, statement.orelse)):
            self._frame.scope = dict(before)
            with self._builder.writing_to(lines):
                results.append(self._block([*body, *continuation]))
            if results[-1] is None:
                going_on.append(self._frame.scope)
        result = None
        if going_on:
            self._frame.scope = _join(fork, before, going_on)
        elif isinstance(test, Unknown):
            result = self._doubtful(test, results) if continuation else ENDED
        else:
            handed = [each for each in results if each is not None and each is not ENDED]
            result = fork.merge("result", handed[0], handed[-1]) if handed else ENDED
        fork.close()
        return result

    def _doubtful(self, cause: Unknown, results: list[Value | None]) -> Value:
        """The result when it is unknown which `return` is taken."""
        if not self._frame.callers:
            self._builder.lose(cause)
        possible = tuple(each for each in results if each is not None and each is not ENDED)
        return Unknown(cause.reason, cause.location, possible=possible)


def _join(fork: Fork, before: Scope, scopes: list[Scope]) -> Scope:
    """The variables after an `if`, from the one or two branches that get there."""
    first, second = scopes[0], scopes[-1]
    if len(scopes) == 1 and isinstance(test := fork.test, Unknown):
        # The lines that computed the new values are dropped.
        return {
            name: value
            if value is before.get(name)
            else Unknown(test.reason, test.location, possible=(value,))
            for name, value in first.items()
        }
    return {name: fork.merge(name, first[name], second[name]) for name in first if name in second}


def _is_variables(target: ast.expr) -> bool:
    if isinstance(target, ast.Tuple | ast.List):
        return all(map(_is_variables, target.elts))
    return isinstance(target, ast.Name)


def _returns(node: ast.AST) -> Iterator[ast.Return]:
    if isinstance(node, ast.Return):
        yield node
    elif not isinstance(node, SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _returns(child)


def _can_finish(statement: ast.stmt) -> bool:
    """Whether the next statement could run. In doubt, it could."""

    def any_finishes(*blocks: list[ast.stmt]) -> bool:
        return any(all(map(_can_finish, block)) for block in blocks)

    match statement:
        case ast.Return() | ast.Raise():
            return False
        case ast.If(_, then, otherwise):
            return any_finishes(then, otherwise)
        case ast.With(_, body):
            return any_finishes(body)
        case ast.Try(body, handlers, otherwise):
            return any_finishes(body + otherwise, *(handler.body for handler in handlers))
        case ast.While(ast.Constant(True)):
            return any(isinstance(node, ast.Break) for node in ast.walk(statement))
        case ast.Match(_, [*_, ast.match_case(ast.MatchAs(None), None)] as cases):
            return any_finishes(*(case.body for case in cases))
    return True
