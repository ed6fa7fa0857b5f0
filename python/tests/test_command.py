"""Finding the system in a file, and what happens when that fails."""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from support import Workspace, one_phase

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


def line_of(model: Path, text: str) -> int:
    return model.read_text().partition(text)[0].count("\n") + 1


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
