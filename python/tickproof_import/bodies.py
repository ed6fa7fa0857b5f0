"""Finds a node's `update`, calls it on symbols the way Regelum would, and sums up the outcome."""

from __future__ import annotations

import inspect
from dataclasses import dataclass
from types import FunctionType

import regelum
from regelum.core._base import _accepts_keyword
from regelum.core._checks import _run_requires_inputs

from .builder import Builder, Line, TooLargeError
from .calls import bind, is_plain_namespace
from .declarations import Declarations, Node
from .errors import Location, ModelError, UntranslatableError
from .frames import Frame, Program, Scope
from .hazards import DIVISION, Hazard
from .names import Namespace
from .results import write_result
from .statements import ENDED, Statements
from .terms import Term
from .values import Fixed, Record, Unknown, Value


@dataclass
class Body:
    # The statements, or why there are none.
    lines: list[Line] | Unknown
    # Each with the reason why no statement checks it.
    unchecked: dict[Hazard, str]


def translate_body(program: Program, declarations: Declarations, node: Node) -> Body:
    location = node.location or Location(declarations.model.path)
    if isinstance(node.instance, regelum.ODENode):
        # The solver divides symbols and floats of its own, which do not raise.
        found = program.hazards.behind_method(node.instance, "dstate")
        hazards = [hazard for hazard in found if hazard.claim != DIVISION]
        return _without_body(Unknown("an ODE solver computes its state", location), hazards)
    if inspect.getattr_static(node.instance, "update") is regelum.Node.update:
        hazard = Hazard("this node can run", location)
        return _without_body(Unknown("the class defines no `update`", location), [hazard])
    try:
        return _translate(program, declarations, node)
    except UntranslatableError as error:
        reason = str(error)
    except TooLargeError:
        reason = "the body has too many paths"
    except RecursionError:
        reason = "it is nested too deeply"
    hazards = program.hazards.behind_method(node.instance, "update")
    return _without_body(Unknown(reason, location), hazards)


def _without_body(cause: Unknown, hazards: list[Hazard]) -> Body:
    return Body(cause, dict.fromkeys(hazards, _no_body(cause)))


def _no_body(cause: Unknown) -> str:
    return f"the node has no body, since {cause.reason}"


def _translate(program: Program, declarations: Declarations, node: Node) -> Body:
    function = _update_function(program, node)
    location = Location(function.__code__.co_filename, function.__code__.co_firstlineno)
    variable_names = {variable.name for variable in node.variables.values()}
    builder = Builder(Namespace(declarations.global_names.taken | variable_names), location)
    frame = Frame(program, builder, function, _parameters(builder, declarations, node, function))

    def on_return(result: Value | None) -> Value:
        write_result(builder, node, result)
        return ENDED

    Statements(frame, on_return).run()
    if builder.loss is None:
        return Body(builder.finish(), builder.unchecked)
    builder.discard(builder.lines, _no_body(builder.loss))
    return Body(builder.loss, builder.unchecked)


def _update_function(program: Program, node: Node) -> FunctionType:
    node_class = node.python_class
    program.constants.require_unassigned(node_class.__mro__, "update")
    function = inspect.getattr_static(node.instance, "update")
    if (
        not isinstance(function, FunctionType)
        or "update" in vars(node.instance)
        or node_class.__getattribute__ is not object.__getattribute__
        or vars(function).keys() & {"__wrapped__", "__signature__"}
    ):
        raise UntranslatableError("`update` is decorated or is not a plain method")
    return function


def _parameters(
    builder: Builder, declarations: Declarations, node: Node, function: FunctionType
) -> Scope:
    instance, node_class = node.instance, node.python_class
    inputs = {
        name: _readable(builder, name, declarations.read(path, node))
        for name, path in node.inputs.items()
    }
    _require_plain(node_class.Inputs, regelum.NodeInputs, list(inputs))
    positional: list[Value] = [Fixed(instance)]
    keywords: Scope = {}
    if _accepts_keyword(instance.update, "state_snapshot"):
        keywords["state_snapshot"] = builder.unknown("it reads `state_snapshot`")
    for name in node_class._update_state_parameter_names:
        keywords[name] = _previous_state(builder, node)
    if node_class._run_input_mode == "parameters":
        keywords.update(inputs)
    elif inputs or _run_requires_inputs(instance):
        positional.append(Record(node_class.Inputs, inputs))
    try:
        return bind(function, positional, keywords)
    except TypeError as error:
        message = f"Regelum cannot call `{node_class.__name__}.update`: {error}"
        raise ModelError(message, builder.location) from error


def _readable(builder: Builder, name: str, term: Term) -> Value:
    if term.sort.is_opaque:
        return builder.unknown(f"`{name}` is not a bool, int, float or closed enum")
    return term


def _previous_state(builder: Builder, node: Node) -> Record:
    fields: Scope = {}
    for name, variable in node.variables.items():
        if not variable.has_start:
            message = f"`{node.python_class.__name__}.update` takes the previous state"
            raise ModelError(f"{message}, but `{name}` has no `init`", builder.location)
        if variable.initial is None:
            fields[name] = cause = builder.unknown(f"`{name}` starts outside its type or domain")
            builder.leave_open_here(f"this update copes with the start of `{name}`", cause.reason)
        else:
            fields[name] = _readable(builder, name, Term(variable.name, variable.sort))
    namespace = node.python_class._output_namespace_cls
    _require_plain(namespace, regelum.NodeState, list(fields))
    return Record(namespace, fields)


def _require_plain(namespace: object, base: type, fields: list[str]) -> None:
    intercepted = any(inspect.isdatadescriptor(getattr(namespace, name, None)) for name in fields)
    if intercepted or not is_plain_namespace(namespace, base):
        raise UntranslatableError(f"its `{base.__name__}` class has code of its own")
