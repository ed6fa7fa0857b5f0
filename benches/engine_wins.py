"""For each engine, some files that are decided with all engines and not without that one."""

import argparse
import itertools
import json
import os
import re
import subprocess
from pathlib import Path

import cold  # noqa: F401

ENGINES = [
    "condition",
    "bdd",
    "bmc",
    "ic3",
    "polyhedra",
    "inference",
    "houdini(bounds)",
    "houdini(relations)",
    "houdini(ranges)",
    "houdini(polynomials)",
    "spacer",
    "induction(shallow)",
    "induction(deep)",
    "simulation",
    "concrete",
    "axioms",
]


def check(binary: str, path: Path, disabled: str) -> tuple[bool, str]:
    """Whether everything in the file was decided, and the engines' log."""
    environment = {**os.environ, "TICKPROOF_DISABLE": disabled, "TICKPROOF_LOG": "1"}
    command = [binary, "check", "--format", "json", os.fspath(path)]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    report = json.loads(result.stdout)["files"][0]
    is_open = any(component["refined"] == "unknown" for component in report["sccs"])
    is_open |= any(each["code"].endswith("-unknown") for each in report["diagnostics"])
    return not is_open, result.stderr


def likeliest_first(engine: str, logs: dict[Path, str]) -> list[Path]:
    """The files in which the engine decided a check, those that took the most turns first."""
    deciding = re.compile(rf" {re.escape(engine)}: .* [1-9]\d* decided")
    paths = [path for path, log in logs.items() if deciding.search(log)]
    return sorted(paths, key=lambda path: -logs[path].count(" decided"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--engines", nargs="+", default=ENGINES)
    parser.add_argument(
        "--enough", type=int, default=2, help="wins after which to go on to the next engine"
    )
    arguments = parser.parse_args()
    files = (path for folder in arguments.folders for path in folder.rglob("*"))
    paths = sorted(path for path in files if path.suffix in (".bpl", ".phase", ".lus"))
    results = {path: check(arguments.binary, path, "") for path in paths}
    logs = {path: log for path, (is_decided, log) in results.items() if is_decided}
    print(f"{len(logs)} of {len(paths)} files are decided", flush=True)
    for engine in arguments.engines:
        tried = likeliest_first(engine, logs)
        wins = (path.stem for path in tried if not check(arguments.binary, path, engine)[0])
        some = itertools.islice(wins, arguments.enough)
        print(f"{engine}: decides checks in {len(tried)}, alone wins:", *some, flush=True)


if __name__ == "__main__":
    main()
