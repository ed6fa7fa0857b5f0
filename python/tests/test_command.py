"""Finding the system in a file, and what happens when that fails."""

import json
import os
import re
import subprocess
import sys
import venv

import pytest

from support import Workspace, codes, line_of, one_phase

LAMP = """
class Lamp(rg.Node):
    class State(rg.NodeState):
        level: int = rg.var(init=0, domain=range(3))
    def update(self, old: State):
        assert old.level >= 0
        assert old.level != 1
        return self.State(level=min(old.level + 1, 2))
""" + one_phase("Lamp()")


def run_import(
    workspace: Workspace, target: object, python: object = sys.executable, **environment: str
) -> subprocess.CompletedProcess[str]:
    return workspace.tickproof("import", target, "--python", python, **environment)


def assert_refused(result: subprocess.CompletedProcess[str], *phrases: str) -> None:
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    assert "Traceback" not in result.stderr
    for phrase in phrases:
        assert phrase in result.stderr


def test_no_python(workspace: Workspace) -> None:
    result = run_import(workspace, workspace.model(LAMP), workspace.folder / "absent")
    assert_refused(result, "absent", "--python")


def test_no_regelum(workspace: Workspace) -> None:
    venv.create(workspace.folder / "bare", symlinks=True)
    python = workspace.folder / "bare" / "bin" / "python"
    result = run_import(workspace, workspace.model(LAMP), python, PYTHONPATH="")
    assert_refused(result, "Regelum is not installed", "pip install regelum==0.4.1")


def test_other_regelum_version(workspace: Workspace) -> None:
    (workspace.folder / "regelum.py").write_text("__version__ = '0.3.0'")
    result = run_import(workspace, workspace.model(LAMP), PYTHONPATH=str(workspace.folder))
    assert_refused(result, "Regelum 0.3.0", "needs 0.4.1")


@pytest.mark.parametrize(
    ("ending", "function", "phrases"),
    [
        ("", "", ["builds no system", "model.py:build"]),
        ("", ":absent", ["defines no `absent`"]),
        ("def idle(): pass", ":idle", ["`idle` builds no system"]),
        ("def sized(size): pass", ":sized", ["takes no arguments"]),
        ("build()\nbuild()", "", ["builds 2 systems", "model.py:NAME"]),
        ("build()\nraise OSError('no sensor')", "", ["OSError: no sensor", "model.py:15"]),
        ("def broken(:", "", ["SyntaxError", "model.py:14"]),
        ("input()", "", ["EOFError"]),
        ("import sys\nbuild()\nsys.exit(3)", "", ["sys.exit(3)", "model.py:16"]),
        ("import sys\nsys.exit()", "", ["sys.exit(None)"]),
        ("import sys\nbuild()\nsys.exit()", ":build", ["sys.exit(None)"]),
        (
            "rg.PhasedReactiveSystem(phases=[rg.Phase('lost', (), (rg.Goto('away'),), True)])",
            "",
            ["malformed", "'away'", "model.py:14"],
        ),
    ],
)
def test_unusable_models(
    workspace: Workspace, ending: str, function: str, phrases: list[str]
) -> None:
    workspace.model(LAMP, ending)
    assert_refused(run_import(workspace, f"model.py{function}", workspace.python), *phrases)


def test_missing_file(workspace: Workspace) -> None:
    assert_refused(run_import(workspace, "absent.py", workspace.python), "absent.py")


@pytest.mark.parametrize(
    ("ending", "function"),
    [
        ("if __name__ == '__main__':\n    system = build()\n    while True: system.step()", None),
        ("import sys\nbuild()\nsys.exit(0)", None),
        ("import os\nos.chdir('/')\nbuild()", None),
        (
            "import threading\nthreading.Thread(target=threading.Event().wait).start()\nbuild()",
            None,
        ),
        ("first, second = build(), build()", "second"),
        ("build().step()\nif __name__ == '__main__': raise OSError", "build"),
    ],
)
def test_usable_models(workspace: Workspace, ending: str, function: str | None) -> None:
    assert "node Lamp {" in workspace.imported(workspace.model(LAMP, ending), function)


def test_prints_stay_off_standard_output(workspace: Workspace) -> None:
    noise = "import os\nprint('by print')\nos.write(1, b'by descriptor')\nbuild()"
    result = run_import(workspace, workspace.model(LAMP, noise))
    assert result.stdout == workspace.imported(workspace.model(LAMP, "build()"), function=None)
    assert "by print" in result.stderr
    assert "by descriptor" in result.stderr


def test_neighbouring_modules_win_over_the_importers(workspace: Workspace) -> None:
    workspace.model(LAMP, name="constants.py")
    result = run_import(workspace, workspace.model("import constants\nconstants.build()"))
    assert "update {" in result.stdout, result.stderr


def test_check_points_at_python_lines(workspace: Workspace) -> None:
    model = workspace.model(LAMP, "build()")
    # Without --python, the one on PATH runs the model.
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    result = workspace.tickproof("check", "--format", "json", "model.py", PATH=path)
    [report] = json.loads(result.stdout)["files"]
    assert (result.returncode, report["path"], report["verdict"]) == (1, "model.py", "failed")
    errors = [item for item in report["diagnostics"] if item["severity"] == "error"]
    assert [(item["code"], item["line"]) for item in errors] == [
        ("assert-violated", line_of(model, "assert old.level != 1"))
    ]


@pytest.mark.parametrize(
    "target",
    ["plant.control.model:build", "plant/control/model.py:build", "plant/control/model.py"],
)
@pytest.mark.parametrize("package", ["", "from .model import build", None])
def test_models_inside_packages(workspace: Workspace, target: str, package: str | None) -> None:
    folder = workspace.folder / "plant" / "control"
    folder.mkdir(parents=True)
    if package is not None:
        (folder / "__init__.py").write_text(package)
    (folder.parent / "limits.py").write_text("def require_low(level):\n    assert level != 1\n")
    lamp = LAMP.replace("assert old.level != 1", "require_low(old.level)")
    ending = "if __name__ == '__main__': build()"
    workspace.model("from ..limits import require_low", lamp, ending, name="plant/control/model.py")
    [report] = json.loads(workspace.check_model(target, "--format", "json").stdout)["files"]
    errors = [item for item in report["diagnostics"] if item["severity"] == "error"]
    assert [(item["code"], item["file"], item["line"]) for item in errors] == [
        ("assert-violated", "plant/limits.py", 2)
    ]


def test_missing_module(workspace: Workspace) -> None:
    assert_refused(run_import(workspace, "plant.absent:build", workspace.python), "no module")


EXPECTING = """
class Switch(rg.Node):
    class State(rg.NodeState):
        on: bool = rg.var(init=False)
    def update(self):
        return self.State(on=True)
exits = (rg.If(rg.V(Switch.State.on), None), {second})
try:
    rg.PhasedReactiveSystem(phases=[rg.Phase("only", (Switch(),), exits, True)])
except rg.CompileError:
    pass
else:
    {complaint}
"""


@pytest.mark.parametrize("complaint", ["raise RuntimeError('it compiled')", "raise SystemExit(1)"])
@pytest.mark.parametrize(
    ("second", "code"),
    [("rg.If(rg.V(Switch.State.on), None)", "c3-overlap"), ("rg.Else(None)", "import-failed")],
)
def test_script_that_expects_a_compile_error(
    workspace: Workspace, complaint: str, second: str, code: str
) -> None:
    model = workspace.model(EXPECTING.format(second=second, complaint=complaint))
    [report] = json.loads(workspace.check_model(model, "--format", "json").stdout)["files"]
    assert code in codes(report)
    assert report["verdict"] == ("invalid" if code == "import-failed" else "failed")


CLIMB = """
def share(level):
    é = 1; return é / (2 - level)

class Climb(rg.Node):
    class State(rg.NodeState):
        level: int = rg.var(init=0)
        part: float = rg.var(init=0.0)
    def update(self, old: State):
        level = old.level + 1
        return self.State(level=level, part=share(level))
""" + one_phase("Climb()")


def test_traces_give_python_lines(workspace: Workspace) -> None:
    model = workspace.model(CLIMB)
    line = line_of(model, "level = old.level + 1")
    [check] = workspace.report(model)["checks"]
    assert {step["line"] for step in check["trace"] if step["text"].startswith("level_2 :=")} == {
        line
    }
    shown = workspace.check_model("model.py:build").stdout
    assert re.search(rf"model.py:{line} +level_2 := ", shown), shown


def test_sarif_gives_python_columns(workspace: Workspace) -> None:
    model = workspace.model(CLIMB)
    [run] = json.loads(workspace.check_model("model.py:build", "--format", "sarif").stdout)["runs"]
    [result] = run["results"]
    place = result["locations"][0]["physicalLocation"]
    region = place["region"]
    text = model.read_text().splitlines()[region["startLine"] - 1]
    assert (place["artifactLocation"]["uri"], region["endLine"]) == (
        "model.py",
        region["startLine"],
    )
    assert text[region["startColumn"] - 1 : region["endColumn"] - 1] == "é / (2 - level)"


def test_summary_counts_nodes_without_a_body(workspace: Workspace) -> None:
    sensor = """
        class Sensor(rg.Node):
            class State(rg.NodeState):
                value: float = rg.var(init=0.0)
            def update(self):
                return self.State(value=random.random())
    """
    model = workspace.model(LAMP.replace("!= 1", "< 3"), sensor, one_phase("Lamp(), Sensor()"))
    line = line_of(model, "random.random")
    reason = f"model.py:{line}: `Sensor` has no body: it calls `random.random`"
    brief, verbose = (workspace.check_model("model.py:build", *more) for more in ([], ["-v"]))
    assert brief.returncode == 0
    assert "no body for 1 of 2 nodes" in brief.stdout.splitlines()[-1]
    assert reason not in brief.stdout
    assert reason in verbose.stdout
    assert [node["name"] for node in workspace.report(model)["nodes_without_body"]] == ["Sensor"]
