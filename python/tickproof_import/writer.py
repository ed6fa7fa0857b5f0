"""Assembles the `.phase` text, and the anchors that lead from it back to the Python source."""

from __future__ import annotations

import os

import regelum
from regelum.core._checks import _phase_ref_name

from .bodies import translate_body
from .builder import Line, indent
from .constants import Constants
from .declarations import Declarations, Node
from .errors import Location, UntranslatableError
from .frames import Program
from .guards import translate_guard
from .hazards import DIVISION, Hazard, Hazards
from .loader import Model
from .names import comment, printable
from .sources import Sources
from .starts import Starts
from .values import Unknown

_DEFAULT_BUDGETS = {"c2star_depth": None, "c2star_max_depth": 64, "max_phase_steps": 64}


def write_system(model: Model) -> dict[str, object]:
    sources = Sources()
    declarations = Declarations(model, Starts(sources, model.files))
    hazards = Hazards(sources, model.files, [node.instance for node in declarations.nodes.values()])
    program = Program(sources, Constants(sources, model.files), hazards, declarations.enums)
    return _Writer(program, declarations).reply()


class _Writer:
    def __init__(self, program: Program, declarations: Declarations) -> None:
        self._program = program
        self._declarations = declarations
        self._system = declarations.system
        self._without_body: list[dict[str, object]] = []
        self._unchecked: list[dict[str, object]] = []

    def reply(self) -> dict[str, object]:
        # The binary takes the first anchor for lines that have none of their own.
        start = Location(self._declarations.model.path)
        paragraphs = [
            [Line(text, start) for text in self._heading()],
            list(map(Line, self._options())),
            list(map(Line, self._types())),
            *(self._node(node) for node in self._declarations.nodes.values()),
            *(self._phase(phase) for phase in self._system.phases),
        ]
        lines = [line for paragraph in paragraphs if paragraph for line in (*paragraph, Line(""))]
        return {
            "source": "\n".join(line.text for line in lines),
            "anchors": [
                {"written_line": number, "place": line.location.place()}
                for number, line in enumerate(lines, start=1)
                if line.location
            ],
            "nodes": len(self._declarations.nodes),
            "nodes_without_body": self._without_body,
            "unchecked": self._unchecked,
        }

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

    def _node(self, node: Node) -> list[Line]:
        items: list[Line] = []
        for attribute, variable in node.variables.items():
            items += _renaming(attribute, variable.name)
            items += [Line(comment(note)) for note in variable.notes]
            items.append(Line(variable.declaration(), variable.location))
        # Even an input that the body ignores decides the order of nodes.
        if node.reads:
            items.append(Line(f"reads {', '.join(node.reads)};"))
        body = translate_body(self._program, self._declarations, node)
        heading = _renaming(node.instance.node_id, node.name) + self._leave_open(body.unchecked)
        if isinstance(body.lines, Unknown):
            cause = body.lines
            reason = printable(cause.reason)
            self._without_body.append(
                {"name": node.name, "reason": reason, **cause.location.place()}
            )
            note = f"No body, so it may write any value: {reason} (line {cause.location.line})."
            heading.append(Line(comment(note)))
        else:
            items += _braces(Line("update {"), body.lines)
        period = f" every {node.period}" if node.period != 1 else ""
        return heading + _braces(Line(f"node {node.name}{period} {{", node.location), items)

    def _leave_open(self, unchecked: dict[Hazard, str]) -> list[Line]:
        """The binary finds these comments by their first words, and reports a check at each."""
        lines = []
        for hazard in sorted(unchecked, key=lambda each: (each.location.file, each.location.line)):
            place = f"{os.path.basename(hazard.location.file)}:{hazard.location.line}"
            lines.append(Line(comment(f"Not checked: whether {hazard.claim} ({place}).")))
            self._unchecked.append(
                {
                    "is_division": hazard.claim == DIVISION,
                    "claim": hazard.claim,
                    "reason": printable(unchecked[hazard]),
                    "place": hazard.location.place(),
                }
            )
        return lines

    def _phase(self, phase: regelum.Phase) -> list[Line]:
        name = self._declarations.phase_names[str(phase.name)]
        members = ", ".join(node.name for node in self._declarations.members(phase))
        items = [Line(f"run {members};")] if members else []
        for transition in phase.transitions:
            items += self._transition(transition)
        initial = "initial " if phase.is_initial else ""
        once = "once " if self._declarations.is_continuous(phase) else ""
        heading = Line(
            f"{initial}{once}phase {name} {{", self._declarations.model.record.origin(phase)
        )
        return _renaming(str(phase.name), name) + _braces(heading, items)

    def _transition(self, transition: regelum.Transition) -> list[Line]:
        location = self._declarations.model.record.origin(transition)
        target = _phase_ref_name(transition.target)
        jump = (
            "terminate;"
            if target is None
            else f"goto {self._declarations.phase_names[str(target)]};"
        )
        if transition.kind in ("goto", "else"):
            return [Line(jump if transition.kind == "goto" else f"else {jump}", location)]
        keyword, guard = "if" if transition.kind == "if" else "else if", transition.predicate
        try:
            test = translate_guard(guard, location, self._declarations, self._program.sources)
        except UntranslatableError as reason:
            hazards = self._program.hazards.behind_object(guard)
            return [
                *self._leave_open(dict.fromkeys(hazards, "the guard is a Python callable")),
                Line(comment(f"This guard may go either way: {reason}.")),
                Line(f"{keyword} (*) {jump}", location),
            ]
        return [Line(f"{keyword} ({test.text}) {jump}", location)]


def _renaming(python_name: str, name: str) -> list[Line]:
    return [] if python_name == name else [Line(comment(f"Named {python_name!r} in Python."))]


def _braces(opening: Line, items: list[Line]) -> list[Line]:
    return [opening, *indent(items), Line("}")]
