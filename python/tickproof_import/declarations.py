"""The names, types and wiring of a captured system."""

from __future__ import annotations

import inspect
import re
from dataclasses import dataclass, field
from enum import Enum, Flag
from fractions import Fraction
from typing import Any

import regelum
from regelum.core._base import _MISSING, SYSTEM_OUTPUTS
from regelum.core._checks import _output_types

from . import terms
from .errors import Location, ModelError
from .loader import Model
from .names import Namespace
from .starts import Starts
from .terms import BOOL, INT, REAL, Binding, Sort, Term
from .variables import Variable, fill_in

# Regelum's complaints that our own checks repeat, with a better message, on the imported text.
_LEFT_TO_THE_CHECKS = ("C1 violation", "phase is unreachable")


@dataclass
class Node:
    instance: regelum.Node
    name: str
    location: Location | None
    period: int = 1
    variables: dict[str, Variable] = field(default_factory=dict)
    # Input name to Regelum's path of the variable that feeds it.
    inputs: dict[str, str] = field(default_factory=dict)
    reads: list[str] = field(default_factory=list)

    @property
    def python_class(self) -> Any:
        """Untyped, because Regelum adds its bookkeeping to each subclass as it is defined."""
        return type(self.instance)


class Declarations:
    def __init__(self, model: Model, starts: Starts) -> None:
        self._starts = starts
        self.model = model
        self.system = system = model.built.system
        self._reject_malformed()
        self.global_names = Namespace()
        self.phase_names = Namespace().assign(str(phase.name) for phase in system.phases)
        self.enums: dict[type[Enum], Sort] = {}
        self.opaque_sorts: dict[str, Sort] = {}
        # An `ODESystem` has no state of its own: its members stand in for it.
        instances = [node for node in system.nodes if not isinstance(node, regelum.ODESystem)]
        names = self.global_names.assign(node.node_id for node in instances)
        self.nodes = {
            node.node_id: Node(node, names[node.node_id], model.record.origin(type(node)))
            for node in instances
        }
        self._owners: dict[str, tuple[Node, Variable]] = {}
        python_types = _output_types(tuple(instances))
        for node in self.nodes.values():
            self._declare_variables(node, python_types)
        for node in self.nodes.values():
            self._connect(node)
        self._require_same_schedules()

    @property
    def base_dt(self) -> Term | None:
        """The step as an option's literal, or None if it has no decimal form."""
        step = terms.real_literal(self.system.base_dt)
        return step if step.binding == Binding.ATOM else None

    def members(self, phase: regelum.Phase) -> list[Node]:
        return [
            self.nodes[member.node_id]
            for node in phase.nodes
            for member in (node.nodes if isinstance(node, regelum.ODESystem) else (node,))
        ]

    def is_continuous(self, phase: regelum.Phase) -> bool:
        return phase.name in self.system._continuous_phase_names

    def read(self, path: str, reader: Node | None = None) -> Term:
        """The variable at one of Regelum's paths, as `reader` would name it."""
        if path in SYSTEM_OUTPUTS:
            return self._clock(path)
        owner, variable = self._owners[path]
        text = variable.name if owner is reader else f"{owner.name}.{variable.name}"
        return Term(text, variable.sort)

    def _clock(self, path: str) -> Term:
        offset = Fraction(self.system._initial_tick)
        if path == "Clock.tick":
            term, start = Term(path, INT), terms.literal(int(offset), INT)
        else:
            term, start = Term(path, REAL), terms.real_literal(offset * self.system.base_dt)
            if self.base_dt is None:
                term = terms.arithmetic(term, "*", terms.real_literal(self.system.base_dt))
        return terms.arithmetic(term, "+", start) if offset else term

    def _reject_malformed(self) -> None:
        problems = [
            f"{issue.location}: {issue.message}"
            for issue in self.system.compile_report.issues
            if not issue.message.startswith(_LEFT_TO_THE_CHECKS)
        ]
        for option in ("c2star_depth", "c2star_max_depth", "max_phase_steps"):
            value = getattr(self.system, option)
            if (type(value) is not int or value < 1) and (option, value) != ("c2star_depth", None):
                problems.append(f"{option} must be a positive integer")
        if problems:
            message = "the system is malformed: " + "; ".join(problems)
            raise ModelError(message, self.model.built.location)

    def _declare_variables(self, node: Node, python_types: dict[str, type[Any]]) -> None:
        ports = node.python_class._outputs
        names = Namespace().assign(ports)
        for attribute, port in ports.items():
            path = f"{node.instance.node_id}.{attribute}"
            sort = self._sort(python_types[path], node, attribute)
            variable = Variable(names[attribute], sort, self.model.record.origin(port))
            self._start(variable, node, path, port)
            node.variables[attribute] = variable
            self._owners[path] = (node, variable)

    def _start(self, variable: Variable, node: Node, path: str, port: Any) -> None:
        built = self.model.built
        if path in self.system._initial_state_overrides:
            is_certain = self._starts.is_certain(built.location, "initial_state")
        else:
            is_certain = self._starts.is_certain(variable.location, "init")
        fill_in(
            variable, node.instance, port, built.start.get(path, _MISSING), is_certain=is_certain
        )

    def _sort(self, python_type: type[Any], node: Node, attribute: str) -> Sort:
        if python_type in (bool, int, float):
            # Integration produces floats, whatever the annotation says.
            if python_type is float or isinstance(node.instance, regelum.ODENode):
                return REAL
            return BOOL if python_type is bool else INT
        if issubclass(python_type, Flag):
            return Sort("int", flag=python_type)
        if issubclass(python_type, Enum) and _is_closed(python_type):
            if python_type not in self.enums:
                name = self.global_names.fresh(python_type.__name__)
                member_names = Namespace().assign(member._name_ for member in python_type)
                self.enums[python_type] = Sort(name, python_type, member_names)
            return self.enums[python_type]
        namespace = node.python_class._output_namespace_cls
        annotation = inspect.get_annotations(namespace).get(attribute, "object")
        spelling = annotation.__name__ if isinstance(annotation, type) else str(annotation)
        label = re.split(r"[\[ |]", spelling)[0].rpartition(".")[2]
        if label not in self.opaque_sorts:
            self.opaque_sorts[label] = Sort(self.global_names.fresh(f"Python_{label}"))
        return self.opaque_sorts[label]

    def _connect(self, node: Node) -> None:
        identifier = node.instance.node_id
        is_ode = isinstance(node.instance, regelum.ODENode)
        for name in node.python_class._inputs:
            path = node.inputs[name] = self.system.compile_report.inputs[f"{identifier}.{name}"]
            if path in SYSTEM_OUTPUTS:
                continue
            if self.system._outputs_by_path[path] != path:
                message = f"`{path}` names both a node's variable and another node's class"
                raise ModelError(f"{message}; rename one of them", node.location)
            # ODE nodes are integrated together, so they need no order among themselves.
            coupled = is_ode and isinstance(self._owners[path][0].instance, regelum.ODENode)
            if not coupled and self.read(path).text not in node.reads:
                node.reads.append(self.read(path).text)
        node.period = self.system._period_ticks[identifier]
        if self.system._initial_tick % node.period:
            message = (
                f"initial_tick must be a multiple of {node.period}, the period of `{identifier}`"
            )
            raise ModelError(message, self.model.built.location)

    def _require_same_schedules(self) -> None:
        """A different order of nodes would prove things about a different system."""
        for phase in self.system.phases:
            location = self.model.record.origin(phase)
            members = {node.instance.node_id: node for node in self.members(phase)}
            if len(members) != len(self.members(phase)):
                raise ModelError(f"phase `{phase.name}` lists a node twice", location)
            edges = {
                (source.instance.node_id, identifier)
                for identifier, node in members.items()
                for path in node.inputs.values()
                if self.read(path).text in node.reads
                and (source := self._owners[path][0]) is not node
                and source.instance.node_id in members
            }
            if edges != set(self.system.compile_report.phase_dependency_edges[phase.name]):
                raise ModelError(
                    f"Regelum does not order the nodes of phase `{phase.name}` by their inputs; "
                    "remove dots from node names, and run each ODENode through an ODESystem",
                    location,
                )


def _is_closed(enum: type[Enum]) -> bool:
    """Whether the members are all of its values. A `_missing_` of its own can make up others."""
    hook = inspect.getattr_static(enum, "_missing_")
    makes_members = "__new__" in getattr(hook, "__func__", hook).__code__.co_names
    return len(enum) > 0 and not makes_members
