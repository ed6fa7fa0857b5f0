"""Translated bodies against `step()`, and the bodies that must not be translated."""

import textwrap

import pytest

from random_programs import ENUMS, BodyProgram
from support import Workspace, codes, one_phase


@pytest.mark.parametrize("seed", range(20))
def test_random_bodies_match_step(workspace: Workspace, seed: int) -> None:
    # Listed backwards, so that only the dependencies give the right order.
    nodes = ", ".join(f"Node{index}()" for index in reversed(range(BodyProgram.NODES)))
    workspace.assert_same_run(workspace.model(BodyProgram(seed).source(), one_phase(nodes)), 12)


def test_division_for_every_pair_of_signs(workspace: Workspace) -> None:
    node = """
        class Divide(rg.Node):
            class State(rg.NodeState):
                quotient: int = rg.var(init=0)
                remainder: int = rg.var(init=0)
                ratio: float = rg.var(init=0)
                cut: int = rg.var(init=0)
            def update(self, tick: int = rg.src(rg.Clock.tick)):
                top, bottom = tick % 11 - 5, tick // 11 - 3
                if not bottom:
                    return dict(quotient=0, remainder=0, ratio=0, cut=0)
                return {"quotient": top // bottom, "remainder": top % bottom,
                        "ratio": top / bottom, "cut": int(top / bottom)}
    """
    workspace.assert_same_run(workspace.model(node, one_phase("Divide()")), 77)


def test_all_reads_see_the_state_before_the_update(workspace: Workspace) -> None:
    node = """
        class Fibonacci(rg.Node):
            class Inputs(rg.NodeInputs):
                own: int = rg.src("Fibonacci.small")
            class State(rg.NodeState):
                small: int = rg.var(init=0)
                large: int = rg.var(init=1)
            def update(self, inputs, previous: State):
                return Fibonacci.State(small=previous.large, large=inputs.own + previous.large)
    """
    workspace.assert_same_run(workspace.model(node, one_phase("Fibonacci()")), 10)


def test_instances_settings_and_connections(workspace: Workspace) -> None:
    model = """
        import dataclasses
        OFFSET = 100

        @dataclasses.dataclass
        class Settings:
            gain: float
            ceiling: int | None = None

        def build(stride=3):
            class Stage(rg.Node):
                class Inputs(rg.NodeInputs):
                    source: float
                class State(rg.NodeState):
                    output: float = rg.var(init=lambda self: self.settings.gain)
                def __init__(self, settings):
                    self.settings = settings
                def update(self, inputs, bias=0.5):
                    output = inputs.source * self.settings.gain + stride + bias + math.pi
                    if self.settings.ceiling is not None:
                        output = min(output, self.settings.ceiling + OFFSET)
                    return self.State(output=output)
            first, second = Stage(Settings(2.0)), Stage(Settings(0.75, ceiling=5))
            first.Inputs.source.connect(first.State.output)
            second.Inputs.source.connect(first.State.output)
            only = rg.Phase("only", (first, second), (rg.Goto(None),), is_initial=True)
            return rg.PhasedReactiveSystem(phases=[only], initial_state={first.State.output: -1})
    """
    workspace.assert_same_run(workspace.model(model), 8)


@pytest.mark.parametrize(
    ("period", "options"),
    [("'0.3'", "base_dt='0.1'"), ("1", "base_dt='1/3'"), ("2", "initial_tick=4")],
)
def test_periods_and_the_clock(workspace: Workspace, period: str, options: str) -> None:
    node = """
        class Stamp(rg.Node):
            class State(rg.NodeState):
                tick: int = rg.var(init=-1)
                time: float = rg.var(init=-1.0)
            def update(self, tick=rg.src(rg.Clock.tick), time=rg.src(rg.Clock.time)):
                return self.State(tick=tick, time=time)
    """
    nodes = f"Stamp(), Stamp(dt={period})"
    workspace.assert_same_run(workspace.model(node, one_phase(nodes, options)), 8)


def test_guards_steer_the_run(workspace: Workspace) -> None:
    model = """
        class Light(rg.Node):
            class State(rg.NodeState):
                colour: Colour = rg.var(init=Colour.RED)
            def update(self, previous: State):
                if previous.colour == Colour.RED:
                    return self.State(colour=Colour.GREEN)
                last = previous.colour in (Colour.AMBER,)
                return self.State(colour=Colour.RED if last else Colour.AMBER)

        class Count(rg.Node):
            class State(rg.NodeState):
                count: int = rg.var(init=0)
            def update(self, previous: State):
                return self.State(count=previous.count + 1)

        def build():
            again = (rg.V(Light.State.colour) != Colour.RED) & (rg.V(rg.Clock.tick) > 1.5)
            return rg.PhasedReactiveSystem(strict=False, phases=[
                rg.Phase("turn", (Light(),), (rg.If(again, "count"), rg.Else(None)), True),
                rg.Phase("count", (Count(),), (rg.Goto("turn"),)),
            ])
    """
    workspace.assert_same_run(workspace.model(ENUMS, model), 6)


def test_calls_to_the_models_own_functions(workspace: Workspace) -> None:
    model = """
        def min(first, second):
            return first + second

        def clamp(value, low=0, *, high):
            if value < low:
                return low
            return high if value > high else value

        def split(value):
            if value % 2:
                return value // 2, True
            value += 4
            return value // 2, False

        class Mixer(rg.Node):
            gain = 3
            class State(rg.NodeState):
                level: int = rg.var(init=0)
                odd: bool = rg.var(init=False)
                rounded: int = rg.var(init=0)
            @property
            def double(self):
                return 2 * self.gain
            @staticmethod
            def rounding(value):
                return math.floor(value) + 10 * math.ceil(-value)
            def finish(self, level, odd):
                if odd:
                    return self.State(level=level, odd=odd, rounded=self.rounding(level / 4))
                return self.State(level=-level, odd=odd, rounded=min(level, self.double))
            def update(self, old: State, tick: int = rg.src(rg.Clock.tick)):
                value = old.level + tick
                half, odd = split(value)
                return self.finish(clamp(half * self.gain, high=20) + clamp(value, -2, high=2), odd)
    """
    workspace.assert_same_run(workspace.model(model, one_phase("Mixer()")), 25)


def test_a_field_of_another_type_leaves_the_rest_exact(workspace: Workspace) -> None:
    model = """
        class Logger(rg.Node):
            class State(rg.NodeState):
                count: int = rg.var(init=0, domain=range(4))
                log: list[str] = rg.var(init=list)
            def update(self, old: State):
                count = (old.count + 1) % 4
                log = [*old.log, f"count {count}"]
                if len(log) > 3:
                    log = log[1:]
                for entry in old.log:
                    print(entry, old.count)
                assert count != old.count
                return self.State(count=count, log=log)
    """
    path = workspace.model(model, one_phase("Logger()"))
    workspace.assert_same_run(path, 9, ignored=("Logger.log",))
    assert workspace.report(path)["verdict"] == "verified"


def subject(body: str, before: str = "", after: str = "") -> str:
    return f"""
{before}
class Subject(rg.Node):
    limit = 3
    table = [1, 2]
    class State(rg.NodeState):
        whole: int = rg.var(init=0, domain=range(4))
        flag: bool = rg.var(init=False)
    @property
    def noise(self):
        return random.randrange(4)
    def update(self, old: State):
{textwrap.indent(body, " " * 8)}
{one_phase("Subject()")}
{after}
"""


def returning(whole: str, flag: str = "False") -> str:
    return f"return self.State(whole={whole}, flag={flag})"


REFUSED = {
    "call": (subject(returning("random.randrange(4)")), "calls `random.randrange`"),
    "state handed to a library": (
        subject("operator.iadd(old, 1)\n" + returning("old.whole"), "import operator"),
        "may have changed `.whole`",
    ),
    "state changed through another name": (
        subject("same = old\nsame.whole = 2\nreturn old"),
        "that import can follow",
    ),
    "dictionary filled later": (
        subject("state = {'whole': 0}\nstate['flag'] = True\nreturn state"),
        "that import can follow",
    ),
    "recursion": (
        subject(returning("down(old.whole)"), "def down(n): return down(n - 1) if n else 0"),
        "recursive",
    ),
    "rebound function": (
        subject(returning("top()"), "def top(): return 1", "def top(): return 2"),
        "calls `top`",
    ),
    "unknown test": (subject("if random.random(): return old\n" + returning("0")), "random"),
    "loop": (
        subject("last = 0\nfor last in range(2): pass\n" + returning("last")),
        "is not translated",
    ),
    "property": (subject(returning("self.noise")), "calls `random.randrange`"),
    "list": (subject(returning("0", "old.whole in self.table")), "not a constant tuple"),
    "own attribute": (subject("self.limit -= 1\n" + returning("self.limit")), "can change"),
    "attribute set by the driver": (
        subject(returning("self.limit"), after="def tune(node): node.limit = 9"),
        "`.limit` can change",
    ),
    "setattr": (
        subject(returning("self.limit"), after="def tune(node, key): setattr(node, key, 9)"),
        "reflection",
    ),
    "global statement": (
        subject(returning("TOP"), "TOP = 1", "def tune():\n    global TOP\n    TOP = 9"),
        "`TOP` can change",
    ),
    "global set in a loop": (subject(returning("TOP"), "for TOP in (1, 2): pass"), "can change"),
    "replaced update": (
        subject(returning("0"), after="def mute(node): node.update = dict"),
        "`.update` can change",
    ),
    "bitwise": (subject(returning("old.whole & 1")), "only between Booleans"),
    "identity": (subject(returning("0", "old.flag is True")), "`is`"),
    "infinity": (subject(returning("0", "old.whole < math.inf")), "inf is not a value"),
    "unbound local": (subject("if old.flag: step = 1\n" + returning("step"), "step = 2"), "`step`"),
    "decorator": (
        subject(
            returning("0"),
            "import functools\n"
            "def doubled(inner):\n"
            "    return functools.wraps(inner)(lambda self, old: inner(self, inner(self, old)))",
        ).replace("    def update", "    @doubled\n    def update"),
        "decorated",
    ),
    "state with a constructor": (
        subject(returning("0")).replace(
            "        flag: bool", "        def __init__(self, **_): pass\n        flag: bool"
        ),
        "code of its own",
    ),
    "enum with its own equality": (
        subject(
            returning("0", "old.whole == Odd.ONE"),
            "class Odd(enum.IntEnum):\n    ONE = 1\n    def __eq__(self, other): return True",
        ),
        "defines `__eq__`",
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_doubtful_updates_get_no_body(workspace: Workspace, case: str) -> None:
    model, reason = REFUSED[case]
    source = workspace.imported(workspace.model(model))
    assert "update {" not in source
    [note] = [line for line in source.splitlines() if "No body" in line]
    assert reason in note


@pytest.mark.parametrize(
    ("body", "errors"),
    [
        (returning("3 // old.whole"), {"division-violated"}),
        (returning("old.whole and 3 // old.whole"), set()),
        ("if old.whole: raise ValueError\n" + returning("1"), {"assert-violated"}),
        ("if old.whole > 1: raise ValueError\n" + returning("1"), set()),
        ("if not old.flag: " + returning("0", "True"), {"assert-violated"}),
        ("if not old.flag: " + returning("0"), set()),
        ("print(1 / old.whole)\nreturn old", {"division-violated"}),
        (returning("old.whole + 1"), {"domain-violated"}),
        ("assert old.whole < 2\n" + returning("min(old.whole + 1, 3)"), {"assert-violated"}),
    ],
)
def test_bodies_fail_only_where_python_goes_wrong(
    workspace: Workspace, body: str, errors: set[str]
) -> None:
    report = workspace.check(workspace.imported(workspace.model(subject(body))))
    assert codes(report) == errors
    assert report["verdict"] == ("failed" if errors else "verified")
