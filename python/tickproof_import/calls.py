"""Translates calls: of the model's own functions, of numeric built-ins, and of `State`."""

from __future__ import annotations

import ast
import inspect
import typing
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType, MethodType

import regelum
from regelum.core._base import _BoundPortNamespace

from . import arithmetic, values
from .errors import MayRaiseError, UntranslatableError
from .frames import Frame, Scope, quote
from .hazards import DIVISION
from .values import Fixed, Group, Record, Unknown, Value

# Translates a function's statements, and gives what it returns.
Inline = Callable[[Frame], Value]


def is_plain_namespace(namespace: object, base: type) -> bool:
    """Whether a `State` or `Inputs` class stores and hands back its fields unchanged."""
    if not isinstance(namespace, type) or not issubclass(namespace, base):
        return False
    hooks = ("__new__", "__init__", "__setattr__", "__getattribute__")
    return type(namespace) is type and all(
        getattr(namespace, hook) is getattr(base, hook) for hook in hooks
    )


def bind(function: FunctionType, positional: Sequence[Value], keywords: Scope) -> Scope:
    """The parameters of a call. Raises `TypeError` where Python would."""
    bound = inspect.signature(function, follow_wrapped=False).bind(*positional, **keywords)
    scope: Scope = {}
    for name, parameter in bound.signature.parameters.items():
        if parameter.kind is parameter.VAR_POSITIONAL:
            scope[name] = Group(tuple(bound.arguments.get(name, ())))
        elif parameter.kind is parameter.VAR_KEYWORD:
            scope[name] = Record(dict, dict(bound.arguments.get(name, {})))
        else:
            scope[name] = bound.arguments.get(name, Fixed(parameter.default))
    return scope


class Calls:
    def __init__(self, frame: Frame, inline: Inline) -> None:
        self._frame = frame
        self._builder = frame.builder
        self._inline = inline

    def call(self, node: ast.Call, evaluate: Callable[[ast.expr], Value]) -> Value:
        function = evaluate(node.func)
        positional: list[Value] = []
        keywords: Scope = {}
        unpacked: list[Value] = []
        for argument in node.args:
            if not isinstance(argument, ast.Starred):
                positional.append(evaluate(argument))
            elif (items := values.items(value := evaluate(argument.value))) is not None:
                positional += items
            else:
                unpacked.append(value)
        for keyword in node.keywords:
            value = evaluate(keyword.value)
            if keyword.arg:
                keywords[keyword.arg] = value
            elif isinstance(value, Record) and value.kind is dict and not value.has_escaped:
                keywords.update(value.fields)
            else:
                unpacked.append(value)
        if unpacked:
            cause = self._builder.unknown(f"it unpacks the arguments of {quote(node.func)}")
            return self._give_up(function, [*positional, *keywords.values(), *unpacked], cause)
        return self.apply(quote(node.func), function, positional, keywords)

    def apply(self, name: str, function: Value, positional: list[Value], keywords: Scope) -> Value:
        cause = self._builder.unknown(f"it calls {name}")
        try:
            if isinstance(function, Fixed):
                result = self._known(function.value, positional, keywords)
                if result is not None:
                    return result
        except UntranslatableError as error:
            if isinstance(error, MayRaiseError):
                self._builder.leave_open_here(error.claim, str(error))
            cause = values.first_unknown(*positional) or self._builder.unknown(error)
        return self._give_up(function, [*positional, *keywords.values()], cause)

    def _give_up(self, function: Value, arguments: Sequence[Value], cause: Unknown) -> Unknown:
        for value in (function, *arguments):
            self._frame.escape(value, cause.reason)
        callee = function.value if isinstance(function, Fixed) else None
        if callee is divmod and not (arguments and values.is_nonzero(arguments[-1])):
            self._builder.leave_open_here(DIVISION, cause.reason)
        return Unknown(cause.reason, cause.location, is_float=arithmetic.gives_float(callee))

    def _known(
        self, callee: object, positional: list[Value], keywords: Mapping[str, Value]
    ) -> Value | None:
        if isinstance(callee, _BoundPortNamespace):
            callee = callee._nested_cls
        if isinstance(callee, MethodType):
            positional = [Fixed(callee.__self__), *positional]
            callee = callee.__func__
        if isinstance(callee, type) and is_plain_namespace(callee, regelum.NodeState):
            if positional:
                raise MayRaiseError("a state takes only keywords", "this call is never made")
            return Record(callee, dict(keywords))
        if callee is dict and not positional:
            return Record(dict, dict(keywords))
        if isinstance(callee, FunctionType) and self._frame.program.constants.follows(callee):
            return self._own(callee, positional, dict(keywords))
        if keywords:
            return None
        if callee is typing.cast and len(positional) == 2:
            return positional[1]
        return arithmetic.call(self._builder, callee, positional)

    def _own(self, function: FunctionType, positional: list[Value], keywords: Scope) -> Value:
        try:
            parameters = bind(function, positional, keywords)
        except TypeError as error:
            reason = f"`{function.__name__}` cannot take these arguments ({error})"
            raise MayRaiseError(reason, "this call is never made") from error
        caller = self._frame
        callers = (*caller.callers, caller.function)
        return self._inline(Frame(caller.program, self._builder, function, parameters, callers))
