"""Names, types, options and guards, as they arrive in the imported text."""

import pytest

from support import EXAMPLES, Workspace, codes, load, one_phase


def test_retry_loop_is_proved_only_with_refinement(workspace: Workspace) -> None:
    retry = load(EXAMPLES / "retry.py")
    with pytest.raises(retry.rg.CompileError, match=r"C2\*"):
        retry.build()
    source = workspace.imported(EXAMPLES / "retry.py", function=None)
    assert codes(workspace.check(source)) == {"c2star-infinite"}
    refined = workspace.check(source.replace("option refine = false;", ""))
    assert refined["verdict"] == "verified"
    assert [component["refined"] for component in refined["sccs"]] == ["terminates"]


def test_ode_system_becomes_a_once_phase(workspace: Workspace) -> None:
    source = workspace.imported(EXAMPLES / "kettle.py")
    for text in ("once phase heat", "node Thermostat every 5", "base_dt = 0.1;", "exact reals"):
        assert text in source
    assert source.count("update {") == 1
    report = workspace.check(source)
    assert report["verdict"] == "verified"
    assert ("assert", "proved") in {(check["kind"], check["status"]) for check in report["checks"]}


def test_coupled_ode_nodes_are_no_dependency_cycle(workspace: Workspace) -> None:
    model = """
        class Position(rg.ODENode):
            class State(rg.NodeState):
                value: float = rg.var(init=1.0)
            def dstate(self, speed: float = rg.src("Speed.value")):
                return self.State(value=speed)
        class Speed(rg.ODENode):
            class State(rg.NodeState):
                value: float = rg.var(init=0.0)
            def dstate(self, position: float = rg.src("Position.value")):
                return self.State(value=-position)
    """
    system = one_phase("rg.ODESystem(nodes=(Position(), Speed()), dt='0.01')")
    source = workspace.imported(workspace.model(model, system))
    assert "run Position, Speed;" in source
    assert workspace.check(source)["verdict"] == "verified"


def test_awkward_names_stay_legal_and_distinct(workspace: Workspace) -> None:
    model = """
        Choice = enum.Enum("phase", ["in", "in_", "2nd", "é", "e"])
        class Awkward(rg.Node):
            class State(rg.NodeState):
                var: int = rg.var(init=0)
                var_: int = rg.var(init=1)
                bv8: bool = rg.var(init=False)
                скорость: float = rg.var(init=0.0)
                a_b: Choice = rg.var(init=Choice["in"])
            def update(self, old: State):
                goto = a_b = old.var_ + 1
                return self.State(var=goto, var_=a_b, bv8=True, скорость=1e-7, a_b=old.a_b)
        NODES = ["a b", "a-b", "a_b", "node", "9", "温度", "x\\n// y */", "phase_", "a.b", "real"]
        PHASES = ["terminate", "terminate_", "", "two words", "two\\nwords", "run"]
        def build():
            nodes = tuple(Awkward(name=name) for name in NODES)
            return rg.PhasedReactiveSystem(phases=[
                rg.Phase(name, nodes, (rg.Goto(following),), is_initial=name == PHASES[0])
                for name, following in zip(PHASES, [*PHASES[1:], rg.terminate])
            ])
    """
    source = workspace.imported(workspace.model(model))
    assert workspace.check(source)["verdict"] == "verified"
    assert source.count("update {") == 10
    assert "// Named 'a b' in Python.\nnode a_b_2 {" in source
    assert "\nnode a_b {" in source
    assert "// Named 'terminate' in Python.\ninitial phase terminate_2 {" in source


def test_types_domains_and_initial_values(workspace: Workspace) -> None:
    model = """
        class Store(rg.Node):
            class State(rg.NodeState):
                span: int = rg.var(init=-1, domain=[1, -1, 0])
                sparse: int = rg.var(init=4, domain=[4, 8])
                share: float = rg.var(init=1, domain=[0.1, 1])
                huge: float = rg.var(init=1e22)
                log: list[str] = rg.var(init=list)
                unset: int = rg.var(domain=[1, 2])
                outside: int = rg.var(init=-1, domain=range(2))
                drawn: float = rg.var(init=lambda: random.random())
    """
    options = "c2star_depth=3, c2star_max_depth=9, max_phase_steps=5, strict=False"
    source = workspace.imported(workspace.model(model, one_phase("Store()", options)))
    assert {line.strip() for line in source.splitlines()} >= {
        "option refine = false;",
        "option c2star_depth = 3;",
        "option c2star_max_depth = 9;",
        "option max_phase_steps = 5;",
        "option strict = false;",
        "type Python_list;",
        "var span: int in -1..1 = -1;",
        "var huge: real = 10000000000000000000000.0;",
        "var log: Python_list = *;",
        "var unset: int;",
        "var outside: int in 0..1;",
        "var drawn: real = *;",
    }
    assert "varsparse:intin{4,8}=4;varshare:realin{0.1,1.0}=1.0;" in "".join(source.split())
    assert workspace.check(source)["verdict"] == "verified"


@pytest.mark.parametrize("guard", ["lambda state: True", "rg.V(Job.State.label) == 'busy'"])
def test_unstated_guards_go_either_way(workspace: Workspace, guard: str) -> None:
    model = f"""
        class Job(rg.Node):
            class State(rg.NodeState):
                label: str = rg.var(init="idle")
        def build():
            loop = rg.Phase("loop", (Job(),), (rg.If({guard}, "loop"), rg.Else(None)), True)
            return rg.PhasedReactiveSystem(phases=[loop])
    """
    source = workspace.imported(workspace.model(model))
    assert "if (*) goto loop;" in source
    assert codes(workspace.check(source)) == {"c2star-unsupported"}


def test_unset_input_is_reported_by_the_checks(workspace: Workspace) -> None:
    model = """
        class Echo(rg.Node):
            class State(rg.NodeState):
                value: int
            def update(self, last: int = rg.src("Echo.value", default=0)):
                return self.State(value=last)
    """
    source = workspace.imported(workspace.model(model, one_phase("Echo()")))
    assert codes(workspace.check(source)) == {"uninitialized-read"}
