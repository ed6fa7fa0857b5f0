import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from support import BINARY, Workspace


@pytest.fixture(scope="session")
def warm_python() -> Iterator[Path]:
    if not BINARY.is_file():
        pytest.exit(f"{BINARY} does not exist: run `cargo build`, or set TICKPROOF", returncode=2)
    script = str(Path(__file__).with_name("warm_python.py"))
    # pytest's own folders can be too long for a socket address.
    with tempfile.TemporaryDirectory() as folder:
        address, launcher = f"{folder}/socket", Path(folder, "python")
        command = shlex.join([sys.executable, "-I", "-S", script, "ask", address])
        launcher.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        launcher.chmod(0o755)
        serve = [sys.executable, "-I", script, "serve", address]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout.readline() == "ready\n"
                yield launcher
            finally:
                server.terminate()


@pytest.fixture
def workspace(tmp_path: Path, warm_python: Path) -> Workspace:
    return Workspace(tmp_path, warm_python)
