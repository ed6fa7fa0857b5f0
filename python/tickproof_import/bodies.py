"""Finds a node's `update` and binds its parameters to symbols, the way Regelum would call it."""

from __future__ import annotations

import inspect
import sys
from types import FunctionType

import regelum
from regelum.core._base import _accepts_keyword
from regelum.core._checks import _run_requires_inputs

from .builder import Builder, Line
from .capture import is_internal
from .constants import Constants
from .declarations import Declarations, Node
from .errors import UntranslatableError
from .names import Namespace
from .sources import Sources
from .statements import Scope, Statements, is_plain_namespace
from .terms import Term
from .values import Fixed, Record, Value


class Bodies:
    def __init__(self, declarations: Declarations) -> None:
        self._declarations = declarations
        self._sources = Sources()
        # Node classes may come from an installed package.
        class_files = {
            getattr(sys.modules.get(base.__module__), "__file__", None)
            for node in declarations.nodes.values()
            for base in node.python_class.__mro__
            if issubclass(base, regelum.Node)
        }
        files = declarations.model.files | {
            file for file in class_files if file and not is_internal(file)
        }
        self._constants = Constants(self._sources, files)

    def translate(self, node: Node) -> tuple[list[Line], str]:
        """The body, and the file that holds its Python source."""
        function = self._update_function(node)
        definition = self._sources.definition(function)
        code = function.__code__

        def look_up_outer(name: str) -> Value:
            if name in code.co_varnames + code.co_cellvars:
                raise UntranslatableError(f"`{name}` has no known value of one type on every path")
            return Fixed(self._constants.name(function, definition, name))

        variable_names = {variable.name for variable in node.variables.values()}
        builder = Builder(Namespace(self._declarations.global_names.taken | variable_names))
        parameters = self._parameters(node, function)
        statements = Statements(
            builder, self._constants, self._declarations, node, parameters, look_up_outer
        )
        try:
            if not statements.block(definition.body):
                raise UntranslatableError("it can end without returning a state")
        except RecursionError as error:
            raise UntranslatableError("it is nested too deeply") from error
        return builder.finish(), code.co_filename

    def _update_function(self, node: Node) -> FunctionType:
        if isinstance(node.instance, regelum.ODENode):
            raise UntranslatableError("an ODE solver computes its state")
        for name, variable in node.variables.items():
            if variable.sort.is_opaque:
                raise UntranslatableError(f"`{name}` is not a bool, int, float or enum")
        node_class = node.python_class
        self._constants.require_unassigned(node_class.__mro__, "update")
        function = inspect.getattr_static(node.instance, "update")
        if function is regelum.Node.update:
            raise UntranslatableError("the class defines no `update`")
        if (
            not isinstance(function, FunctionType)
            or function.__code__.co_flags & inspect.CO_GENERATOR
            or "update" in vars(node.instance)
            or node_class.__getattribute__ is not object.__getattribute__
            or vars(function).keys() & {"__wrapped__", "__signature__"}
        ):
            raise UntranslatableError("`update` is decorated or is not a plain method")
        return function

    def _parameters(self, node: Node, function: FunctionType) -> Scope:
        instance, node_class = node.instance, node.python_class
        inputs = {name: self._declarations.read(path, node) for name, path in node.inputs.items()}
        _require_plain(node_class.Inputs, regelum.NodeInputs, list(inputs))
        positional: list[Value] = [Fixed(instance)]
        keywords: dict[str, Value | None] = {}
        if _accepts_keyword(instance.update, "state_snapshot"):
            keywords["state_snapshot"] = None
        for name in node_class._update_state_parameter_names:
            keywords[name] = self._previous_state(node)
        if node_class._run_input_mode == "parameters":
            keywords.update(inputs)
        elif inputs or _run_requires_inputs(instance):
            positional.append(Record(inputs))
        try:
            bound = inspect.signature(function).bind(*positional, **keywords)
        except TypeError as error:
            raise UntranslatableError(f"Regelum cannot call it: {error}") from error
        # `*args`, `**kwargs` and the snapshot stay out of scope, so any use of them is refused.
        scope = {name: value for name, value in bound.arguments.items() if isinstance(value, Value)}
        for name, parameter in bound.signature.parameters.items():
            if name not in bound.arguments and parameter.default is not parameter.empty:
                scope[name] = Fixed(parameter.default)
        return scope

    def _previous_state(self, node: Node) -> Record:
        fields: dict[str, Term] = {}
        for name, variable in node.variables.items():
            if variable.initial is None:
                raise UntranslatableError(f"it takes the previous state, but `{name}` starts unset")
            fields[name] = Term(variable.name, variable.sort)
        _require_plain(node.python_class._output_namespace_cls, regelum.NodeState, list(fields))
        return Record(fields)


def _require_plain(namespace: object, base: type, fields: list[str]) -> None:
    intercepted = any(inspect.isdatadescriptor(getattr(namespace, name, None)) for name in fields)
    if intercepted or not is_plain_namespace(namespace, base):
        raise UntranslatableError(f"its `{base.__name__}` class has code of its own")
