"""A model that raises in Python, or breaks its declarations, is never `verified`."""

import textwrap

import pytest
from regelum import CompileError

from support import Workspace, codes, line_of, load, one_phase

HELPERS = """
import functools

def checked(value):
    assert value < 0.5  # in a function
    return value

def traced(method):
    @functools.wraps(method)
    def wrapper(self, old):
        return method(self, old)
    return wrapper

class Filter:
    def apply(self, value):
        return 1 / (value - 1)  # in a method

def partial_state(node, is_whole):
    if is_whole:
        return node.State(level=1.0, count=0)
    return node.State(level=1.0)
"""


def node(body: str, decorator: str = "") -> str:
    return f"""{HELPERS}
class Subject(rg.Node):
    scale = 4
    class State(rg.NodeState):
        level: float = rg.var(init=0.0)
        count: int = rg.var(init=0)
    {decorator}
    def update(self, old: State):
{textwrap.indent(body, " " * 8)}
{one_phase("Subject()")}
"""


COSINE = "\nreturn self.State(level=math.cos(old.level), count=0)"
EXACT = "\nreturn self.State(level=1.0, count=0)"

# The model, the kind of its one undecided check, and text on that check's line.
UNDECIDED = {
    "assert": (node("assert old.level < 0.5  # here" + COSINE), "assert", "# here"),
    "division": (node("1 / (old.level - 1)  # here" + COSINE), "division", "# here"),
    "remainder": (node("1 % old.count  # here" + COSINE), "division", "# here"),
    "divmod": (node("divmod(1, old.count)  # here" + EXACT), "division", "# here"),
    "raise": (node("if old.level:\n    raise OSError  # here" + COSINE), "assert", "# here"),
    "unknown condition": (
        node("assert math.sin(old.level) < 0.5  # here" + EXACT),
        "assert",
        "# here",
    ),
    "unknown divisor": (
        node("print(1 / math.sin(old.level))  # here" + EXACT),
        "division",
        "# here",
    ),
    "under an unknown test": (
        node("if math.sin(old.level):\n    assert old.count  # here" + EXACT),
        "assert",
        "# here",
    ),
    "in a loop": (
        node("for step in range(2):\n    1 / step  # here" + EXACT),
        "division",
        "# here",
    ),
    "called": (node("checked(old.level)" + COSINE), "assert", "# in a function"),
    "called in a loop": (
        node("[checked(each) for each in (0, 1)]" + EXACT),
        "assert",
        "# in a function",
    ),
    "called by a library": (node("list(map(checked, [1]))" + EXACT), "assert", "# in a function"),
    "method": (node("Filter().apply(old.level)" + EXACT), "division", "# in a method"),
    "decorated": (node("assert old.level < 0.5  # here" + EXACT, "@traced"), "assert", "# here"),
    "unbound": (node("if old.count: step = 1\nstep  # here" + EXACT), "assert", "# here"),
    "misspelt port": (node("old.levle  # here" + EXACT), "assert", "# here"),
    "field missing on one path": (
        node("return partial_state(self, old.level < 1)  # here"),
        "assert",
        "# here",
    ),
    "start of another type": (
        node("return self.State(level=0.0, count=old.count + 1)").replace("init=0)", "init=None)"),
        "assert",
        "def update",
    ),
    "no update": (
        node("return old").replace("def update", "def upgrade"),
        "assert",
        "class Subject",
    ),
}


@pytest.mark.parametrize("case", UNDECIDED)
def test_untranslated_checks_stay_unknown(workspace: Workspace, case: str) -> None:
    source, kind, marker = UNDECIDED[case]
    model = workspace.model(source)
    with pytest.raises(Exception):  # noqa: B017, PT011
        load(model).build().run(3)
    report = workspace.report(model)
    assert (report["verdict"], codes(report)) == ("unknown", set())
    assert [(check["kind"], check["status"], check["line"]) for check in report["checks"]] == [
        (kind, "unknown", line_of(model, marker))
    ]


def test_import_warns_of_what_its_text_does_not_check(workspace: Workspace) -> None:
    model = workspace.model(UNDECIDED["assert"][0])
    result = workspace.tickproof("import", "model.py:build", "--python", workspace.python)
    place = f"model.py:{line_of(model, '# here')}"
    assert f"// Not checked: whether this assertion holds ({place})" in result.stdout
    assert f"warning: {place}" in result.stderr
    assert workspace.check_model("model.py:build").returncode == 3


def test_constant_divisors_need_no_check(workspace: Workspace) -> None:
    body = "for step in range(2):\n    print('%d' % step, step / 2, step / (-2 * self.scale))\n"
    report = workspace.report(workspace.model(node(body + "old.level / math.sqrt(3)" + COSINE)))
    assert (report["verdict"], report["checks"]) == ("verified", [])


@pytest.mark.parametrize(
    ("result", "phrase"),
    [
        ("self.State(level=0.0)", "does not return `count`"),
        ("self.State(level=math.cos(old.level))", "does not return `count`"),
        ("dict(level=0.0, count=0, extra=1)", "returns `extra`"),
        ("self.State(level=0.0, count=old.count + 0.5)", "`float` in `count`"),
        ("self.State(level=0.0, count=math.cos(old.level))", "`float` in `count`"),
        ("self.State(level=0.0, count=random.randrange(4) / 2)", "`float` in `count`"),
        ("self.State(level=None, count=0)", "None in `level`"),
        ("None", "not a state"),
    ],
)
def test_broken_declarations_are_errors(workspace: Workspace, result: str, phrase: str) -> None:
    model = workspace.model(node(f"return {result}  # here"))
    report = workspace.report(model)
    [error] = report["diagnostics"]
    assert (report["verdict"], error["line"]) == ("invalid", line_of(model, "# here"))
    assert phrase in error["message"]


@pytest.mark.parametrize(
    ("old", "new", "phrase"),
    [
        ("old: State", "old: State, inputs, more", "cannot call"),
        ("count: int = rg.var(init=0)", "count: int", "has no `init`"),
        ("rg.var(init=0)", "rg.var(init=lambda: 1 // 0)", "initial value failed"),
    ],
)
def test_nodes_that_cannot_run(workspace: Workspace, old: str, new: str, phrase: str) -> None:
    model = workspace.model(node(EXACT).replace(old, new))
    with pytest.raises((TypeError, RuntimeError, CompileError)):
        load(model).build().step()
    [error] = workspace.report(model)["diagnostics"]
    assert error["code"] == "import-failed"
    assert phrase in error["message"]


def guarded(*guards: str) -> str:
    return f"""
        class Colour(enum.Enum):
            RED = 1
            GREEN = 2
        class Access(enum.Flag):
            READ = 1
            WRITE = 2
        class Panel(rg.Node):
            class State(rg.NodeState):
                count: int = rg.var(init=0)
                colour: Colour = rg.var(init=Colour.RED)
                access: Access = rg.var(init=Access.READ)
            def update(self, old: State):
                return self.State(count=0, colour=old.colour, access=old.access | Access.WRITE)
        def build():
            count, colour, access = (rg.V(f"Panel.{{name}}") for name in Panel._outputs)
            exits = ({", ".join(guards)})  # here
            only = rg.Phase("only", (Panel(),), exits, True)
            return rg.PhasedReactiveSystem(phases=[only], strict=False)
    """


@pytest.mark.parametrize(
    "guard",
    [
        "count",
        "~count",
        "colour < Colour.GREEN",
        "count < None",
        "lambda: True",
        "lambda state: state['Panel.cuont'] > 0",
    ],
)
def test_guards_that_cannot_run(workspace: Workspace, guard: str) -> None:
    model = workspace.model(guarded(f"rg.If({guard}, None)", "rg.Else(None)"))
    with pytest.raises((TypeError, KeyError)):
        load(model).build().step()
    [error] = workspace.report(model)["diagnostics"]
    assert (error["code"], error["line"]) == ("import-failed", line_of(model, "# here"))
    assert "this guard cannot run" in error["message"]


def test_division_in_a_callable_guard(workspace: Workspace) -> None:
    guard = "rg.If(lambda state: 1 / state['Panel.count'] > 0, None)"
    report = workspace.report(workspace.model(guarded(guard, "rg.Else(None)")))
    assert report["verdict"] == "unknown"
    assert [check["kind"] for check in report["checks"]] == ["division"]


def test_flags_are_not_closed(workspace: Workspace) -> None:
    reading = "rg.If(access == Access.READ, None)"
    listed = workspace.model(guarded(reading, "rg.If(access == Access.WRITE, None)"))
    with pytest.raises(RuntimeError, match="exactly one transition"):
        load(listed).build().step()
    assert "c3-gap" in {item["code"] for item in workspace.report(listed)["diagnostics"]}
    complete = workspace.model(guarded(reading, "rg.If(access != Access.READ, None)"))
    report = workspace.report(complete)
    assert (report["verdict"], report["diagnostics"]) == ("verified", [])


def starting(init: str, before: str = "", argument: str = "0", options: str = "") -> str:
    return f"""
import numpy as np
{before}
class Hold(rg.Node):
    class State(rg.NodeState):
        value: int = rg.var(init={init})
    def __init__(self, start, noise=0):
        self.start = start
    def update(self, old: State):
        assert old.value == 0
        return old
{one_phase(f"Hold({argument})", options)}
"""


# Each draws 0 in this run, which proves nothing about the next.
DRAW = "random.randrange(1)"


@pytest.mark.parametrize(
    "source",
    [
        starting("lambda: rng.integers(0, 1, dtype=int)", "rng = np.random.default_rng()"),
        starting(DRAW),
        starting("START", f"START = {DRAW}"),
        starting("draw", f"def draw(): return {DRAW}"),
        starting("lambda: TABLE[0]", f"TABLE = [0]\nTABLE[0] = {DRAW}"),
        starting("START", f"START = 1\nif not {DRAW}: START = 0"),
        starting("int(environ.get('ABSENT', 0))", "from os import environ"),
        starting("lambda self: self.start", argument=DRAW),
        starting("0", options=f"initial_state={{'Hold.value': {DRAW}}}"),
    ],
    ids=range(9),
)
def test_uncertain_start_values_are_arbitrary(workspace: Workspace, source: str) -> None:
    assert codes(workspace.report(workspace.model(source))) == {"assert-violated"}


@pytest.mark.parametrize(
    "source",
    [
        starting("int"),
        starting("lambda self: self.start", argument=f"0, {DRAW}"),
        starting("START - 2", "START = max(1, round(math.sqrt(4)))"),
        starting("zero", "def zero(): return int(np.sum(np.zeros(2)))"),
        starting("lambda self: self.start", f"NOISE = {DRAW}"),
        starting(DRAW, options="initial_state={'Hold.value': 0}"),
    ],
    ids=range(6),
)
def test_certain_start_values_are_constant(workspace: Workspace, source: str) -> None:
    assert workspace.report(workspace.model(source))["verdict"] == "verified"
