"""Seeded random Regelum programs: phase graphs for the static checks, and update bodies."""

import random
from dataclasses import dataclass

ENUMS = """
class Colour(enum.Enum):
    RED = "r"
    AMBER = "a"
    GREEN = "g"

class Level(enum.IntEnum):
    OFF = 0
    LOW = 1
    HIGH = 2
"""

COLOURS = ("Colour.RED", "Colour.AMBER", "Colour.GREEN")
LEVELS = ("Level.OFF", "Level.LOW", "Level.HIGH")
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


@dataclass(frozen=True)
class Kind:
    annotation: str
    arguments: str
    constants: tuple[str, ...]


KINDS = (
    *[Kind("bool", "init=False", ("True", "False"))] * 3,
    Kind("int", "init=0, domain=range(3)", ("0", "1", "2")),
    Kind("int", "init=-1, domain=(-1, 2, 5)", ("-1", "2", "3")),
    Kind("int", "init=0", ("0", "1", "1.5")),
    Kind("float", "init=0.5", ("0.1", "1", "-2.5")),
    Kind("float", "init=0.5, domain=(0.5, 1, 1.5)", ("0.5", "1")),
    Kind("Colour", "init=Colour.RED", COLOURS),
    Kind("Colour", "init=Colour.RED, domain=(Colour.RED, Colour.GREEN)", COLOURS),
    Kind("Level", "init=Level.LOW", (*LEVELS, "1")),
)


class GraphProgram:
    """Nodes without bodies, wired and guarded at random, so that any check may fail."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.nodes = [f"Node{index}" for index in range(self.random.randint(2, 4))]
        self.phases = [f"phase{index}" for index in range(self.random.randint(2, 4))]
        self.variables = {
            (node, name): self.random.choice(KINDS)
            for node in self.nodes
            for name in ("first", "second")[: self.random.randint(1, 2)]
        }
        # Guards that share few variables often contradict each other, which is what C2* looks for.
        self.guarded = self.random.sample(list(self.variables.items()), self.random.randint(1, 2))

    def source(self) -> str:
        budget = self.random.choice(["c2star_max_depth=12"] * 2 + ["c2star_depth=2"])
        lines = [ENUMS, *map(self._node, self.nodes), "def build(strict=True):"]
        lines += [f"    {node.lower()} = {node}()" for node in self.nodes]
        lines += ["    phases = [", *map(self._phase, range(len(self.phases))), "    ]"]
        lines += [f"    return rg.PhasedReactiveSystem(phases=phases, strict=strict, {budget})\n"]
        return "\n".join(lines)

    def _node(self, node: str) -> str:
        lines = [f"class {node}(rg.Node):", "    class Inputs(rg.NodeInputs):", "        pass"]
        for (source, name), kind in self.variables.items():
            if self.random.random() < 0.22:
                port = f"{source.lower()}_{name}: {kind.annotation}"
                lines.append(f"        {port} = rg.src('{source}.State.{name}')")
        lines.append("    class State(rg.NodeState):")
        for (owner, name), kind in self.variables.items():
            if owner == node:
                lines.append(f"        {name}: {kind.annotation} = rg.var({kind.arguments})")
        return "\n".join(lines) + "\n"

    def _phase(self, index: int) -> str:
        # Regelum knows only the nodes that some phase runs.
        nodes = [
            node.lower()
            for position, node in enumerate(self.nodes)
            if position % len(self.phases) == index or self.random.random() < 0.15
        ]
        self.random.shuffle(nodes)
        listed = "".join(f"{node}, " for node in nodes)
        transitions = ", ".join(self._transitions(self.phases[(index + 1) % len(self.phases)]))
        return (
            f"        rg.Phase('{self.phases[index]}', ({listed}), ({transitions},), {index == 0}),"
        )

    def _transitions(self, following: str) -> list[str]:
        def target() -> str:
            leaves = self.random.random() < 0.8
            return "rg.terminate" if leaves else repr(self.random.choice(self.phases))

        guard, shape = self._guard(2), self.random.random()
        first = f"rg.If({guard}, '{following}')"
        if shape < 0.08:
            return [f"rg.Goto('{following}')"]
        if shape < 0.25:
            return [first, f"rg.If(~{guard}, {target()})"]
        if shape < 0.32:
            return [first, f"rg.If({self._guard(1)}, {target()})"]
        middle = [f"rg.ElseIf({self._guard(1)}, {target()})"] if shape < 0.65 else []
        return [first, *middle] if shape < 0.36 else [first, *middle, f"rg.Else({target()})"]

    def _guard(self, depth: int) -> str:
        if depth and self.random.random() < 0.6:
            operator = self.random.choice("&&&|")
            negation = "~" if self.random.random() < 0.15 else ""
            return f"({negation}({self._guard(depth - 1)} {operator} {self._guard(depth - 1)}))"
        (node, name), kind = self.random.choice(self.guarded)
        variable = f"rg.V({node}.State.{name})"
        if kind.annotation == "bool" and self.random.random() < 0.7:
            return self.random.choice([variable, f"(~{variable})"])
        numbers = {"int", "float"}
        peers = [
            f"rg.V('{owner}.{other}')"
            for (owner, other), peer in self.guarded
            if (owner, other) != (node, name)
            and (
                peer.annotation == kind.annotation or {peer.annotation, kind.annotation} == numbers
            )
        ]
        is_ordered = kind.annotation not in ("bool", "Colour")
        operator = self.random.choice(COMPARISONS[: None if is_ordered else 2])
        return f"({variable} {operator} {self.random.choice([*kind.constants, *peers])})"


class BodyProgram:
    """Nodes whose updates mix every translated operator. Floats stay small and dyadic, so exact."""

    NODES = 5

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def source(self) -> str:
        return ENUMS + "".join(self._node(index) for index in range(self.NODES))

    def _node(self, index: int) -> str:
        # A node reads the one before it, and the first reads itself.
        source = f"Node{max(index - 1, 0)}"
        body = "\n".join(f"        {line}" for line in [*self._block(2), self._return()])
        return f"""
class Node{index}(rg.Node):
    scale = {self.random.choice([-3, 2, 5])}
    class Inputs(rg.NodeInputs):
        tick: int = rg.src(rg.Clock.tick)
        whole: int = rg.src("{source}.whole")
        part: float = rg.src("{source}.part")
        flag: bool = rg.src("{source}.flag")
    class State(rg.NodeState):
        whole: int = rg.var(init={self.random.randint(-9, 9)})
        part: float = rg.var(init={self.random.randint(-9, 9) / 4})
        flag: bool = rg.var(init=False)
        level: Level = rg.var(init=Level.LOW)
    def update(self, inputs: Inputs, old: State) -> State:
        whole, other, part, flag, level = old.whole, inputs.tick - 5, 1, inputs.flag, old.level
{body}
"""

    def _block(self, depth: int) -> list[str]:
        lines = []
        for _ in range(self.random.randint(1, 3)):
            if depth and self.random.random() < 0.5:
                lines += [f"if {self._condition(2)}:", *self._branch(depth)]
                if self.random.random() < 0.3:
                    lines += [f"elif {self._condition(1)}:", *self._branch(depth)]
                if self.random.random() < 0.5:
                    lines += ["else:", *self._branch(depth)]
            else:
                lines.append(
                    self._pick(
                        "whole = {int} % 17 - 8",
                        "other -= {int} % 5",
                        "whole, other = other, whole",
                        "part = {number} % 8 // 0.25 / 4",
                        "part = whole",
                        "flag = {bool}",
                        "level = {level}",
                        depth=2,
                    )
                )
        return lines

    def _branch(self, depth: int) -> list[str]:
        ending = [self._return()] if self.random.random() < 0.15 else []
        return [f"    {line}" for line in [*self._block(depth - 1), *ending]]

    def _return(self) -> str:
        return self._pick(
            "return self.State(whole=(whole + {int}) % 23 - 11, flag={bool}, level={level}, "
            "part=int(max(-9, min(9, part + {number})) * 4) / 4)",
            depth=2,
        )

    def _pick(self, *templates: str, depth: int) -> str:
        text = self.random.choice(templates)
        holes = {
            "{int}": self._integer,
            "{number}": self._number,
            "{bool}": self._boolean,
            "{level}": self._level,
            "{condition}": self._condition,
            "{comparison}": lambda _: self.random.choice(COMPARISONS),
        }
        for hole, fill in holes.items():
            while hole in text:
                text = text.replace(hole, fill(depth), 1)
        return text

    def _either(self, leaves: list[str], compounds: list[str], depth: int) -> str:
        if depth == 0 or self.random.random() < 0.15:
            return self.random.choice(leaves)
        return f"({self._pick(*compounds, depth=depth - 1)})"

    def _integer(self, depth: int) -> str:
        leaves = ["whole", "other", "old.whole", "inputs.whole", "inputs.tick", "self.scale", "-2"]
        compounds = [
            *(f"{{int}} {operator} {{int}}" for operator in "+-*"),
            *(f"{{int}} {operator} self.scale" for operator in ("//", "%")),
            *(f"{{int}} {operator} ({{int}} or -4)" for operator in ("//", "%")),
            "whole and {int} // whole",
            "{int} % other if other else {bool}",
            "-{int}",
            "{bool} + {bool}",
            "{level} * 2 - level.value",
            "abs({int})",
            "min({int}, {int}, 3)",
            "int({number})",
            "({int}) ** 2",
        ]
        return self._either(leaves, compounds, depth)

    def _number(self, depth: int) -> str:
        compounds = [
            *(f"{{number}} {operator} {{number}}" for operator in "+-*"),
            *(f"{{number}} {operator} -1.5" for operator in ("//", "%")),
            "{int} / -2",
            "{number} % part if part else 0",
            "float({bool})",
            "abs({number})",
            "max({int}, {number})",
            "{number} or {int}",
            "{int} if {condition} else {number}",
        ]
        return self._either(["part", "old.part", "inputs.part", "0.75", "whole"], compounds, depth)

    def _boolean(self, depth: int) -> str:
        compounds = [
            "{int} {comparison} {number}",
            "{bool} {comparison} {bool}",
            "{level} {comparison} {level}",
            "{int} {comparison} {int} {comparison} {int}",
            "other != 0 and {int} // other > 0",
            "0 < other <= {int} // other",
            *(f"{{bool}} {operator} {{bool}}" for operator in ("and", "or", "&", "|", "^")),
            "not {condition}",
            "bool({number})",
            "level is not {level}",
            "{int} not in (0, 1, whole)",
        ]
        return self._either(["flag", "old.flag", "inputs.flag", "True"], compounds, depth)

    def _level(self, depth: int) -> str:
        return self._either(["level", *LEVELS], ["{level} if {condition} else {level}"], depth)

    def _condition(self, depth: int) -> str:
        return self._pick(
            "{bool}", "{bool}", "{int}", "{level}", "({number} and {bool})", depth=depth
        )
