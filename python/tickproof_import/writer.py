"""Assembles the `.phase` text, and the anchors that lead from it back to the Python source."""

from __future__ import annotations

import regelum
from regelum.core._checks import _phase_ref_name

from .bodies import Bodies
from .declarations import Declarations, Node
from .errors import Location, UntranslatableError
from .guards import translate_guard
from .loader import Model
from .names import comment

_DEFAULT_BUDGETS = {"c2star_depth": None, "c2star_max_depth": 64, "max_phase_steps": 64}


def write_system(model: Model) -> dict[str, object]:
    writer = _Writer(Declarations(model))
    return {"source": writer.source(), "anchors": writer.anchors}


class _Writer:
    def __init__(self, declarations: Declarations) -> None:
        self._declarations = declarations
        self._system = declarations.system
        self._bodies = Bodies(declarations)
        self.anchors: list[dict[str, object]] = []

    def source(self) -> str:
        paragraphs = [
            self._heading(),
            self._options(),
            self._types(),
            *(self._node(node) for node in self._declarations.nodes.values()),
            *(self._phase(phase) for phase in self._system.phases),
        ]
        return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"

    def _anchor(self, kind: str, name: str, location: Location | None) -> None:
        if location is not None:
            self.anchors.append(
                {"kind": kind, "name": name, "file": location.file, "line": location.line}
            )

    def _heading(self) -> list[str]:
        model = self._declarations.model
        notes = [
            f"Imported from {model.title}.",
            "Floats are modelled as exact reals: rounding, infinities and NaN are not checked.",
        ]
        if model.stopped_at_step:
            notes.append(
                "The program was stopped at its first step(); later systems were not seen."
            )
        if self._declarations.base_dt is None:
            notes.append(f"base_dt is {self._system.base_dt}, so each use of Clock.time is scaled.")
        if self._system._initial_tick:
            notes.append(f"initial_tick is {self._system._initial_tick}, so the clock is shifted.")
        return [comment(note) for note in notes]

    def _options(self) -> list[str]:
        lines = [
            comment(
                "As in Regelum, only C2* may accept a cycle of phases. Remove the next line to"
            ),
            comment("also accept cycles that the update bodies and initial values prove to end."),
            "option refine = false;",
        ]
        for option, default in _DEFAULT_BUDGETS.items():
            if (value := getattr(self._system, option)) != default:
                lines.append(f"option {option} = {value};")
        if not self._declarations.model.built.strict:
            lines.append("option strict = false;")
        if (step := self._declarations.base_dt) and self._system.base_dt != 1:
            lines.append(f"option base_dt = {step.text};")
        return lines

    def _types(self) -> list[str]:
        lines = [f"type {sort.name};" for sort in self._declarations.opaque_sorts.values()]
        for enum, sort in self._declarations.enums.items():
            members = ", ".join(sort.member_names[member._name_] for member in enum)
            lines.append(f"enum {sort.name} {{ {members} }}")
        return lines

    def _node(self, node: Node) -> list[str]:
        self._anchor("node", node.name, node.location)
        items: list[str] = []
        for attribute, variable in node.variables.items():
            self._anchor("variable", f"{node.name}.{variable.name}", variable.location)
            items += _renaming(attribute, variable.name)
            items += [*map(comment, variable.notes), variable.declaration()]
        # Even an input that the body ignores decides the order of nodes.
        if node.reads:
            items.append(f"reads {', '.join(node.reads)};")
        period = f" every {node.period}" if node.period != 1 else ""
        heading = _renaming(node.instance.node_id, node.name)
        try:
            items += self._update(node)
        except UntranslatableError as reason:
            place = f" (line {reason.line})" if reason.line else ""
            heading.append(comment(f"No body, so it may write any value: {reason}{place}."))
        return heading + _braces(f"node {node.name}{period}", items)

    def _update(self, node: Node) -> list[str]:
        body, file = self._bodies.translate(node)
        for line in body:
            if line.assert_line is not None:
                self._anchor("assert", node.name, Location(file, line.assert_line))
        return _braces("update", [line.text for line in body])

    def _phase(self, phase: regelum.Phase) -> list[str]:
        name = self._declarations.phase_names[str(phase.name)]
        self._anchor("phase", name, self._declarations.model.record.origin(phase))
        members = ", ".join(node.name for node in self._declarations.members(phase))
        items = [f"run {members};"] if members else []
        for transition in phase.transitions:
            items += self._transition(transition)
        initial = "initial " if phase.is_initial else ""
        once = "once " if self._declarations.is_continuous(phase) else ""
        return _renaming(str(phase.name), name) + _braces(f"{initial}{once}phase {name}", items)

    def _transition(self, transition: regelum.Transition) -> list[str]:
        target = _phase_ref_name(transition.target)
        jump = (
            "terminate;"
            if target is None
            else f"goto {self._declarations.phase_names[str(target)]};"
        )
        if transition.kind in ("goto", "else"):
            return [jump if transition.kind == "goto" else f"else {jump}"]
        keyword = "if" if transition.kind == "if" else "else if"
        try:
            guard = translate_guard(transition.predicate, self._declarations)
        except UntranslatableError as reason:
            return [comment(f"This guard may go either way: {reason}."), f"{keyword} (*) {jump}"]
        return [f"{keyword} ({guard.text}) {jump}"]


def _renaming(python_name: str, name: str) -> list[str]:
    return [] if python_name == name else [comment(f"Named {python_name!r} in Python.")]


def _braces(heading: str, items: list[str]) -> list[str]:
    return [f"{heading} {{", *(f"  {item}" for item in items), "}"]
