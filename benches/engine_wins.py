"""For each engine, the files that are decided with all engines and not without that one."""

import argparse
import json
import os
import subprocess
from pathlib import Path

ENGINES = [
    "Diagrams",
    "Given",
    "Learn",
    "Guess(Bounds)",
    "Guess(Relations)",
    "Guess(Cases)",
    "Guess(Ranges)",
    "Guess(Polynomials)",
    "Spacer",
    "Induction",
    "Unroll",
    "Hunt",
    "Axioms",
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("folder", type=Path)
    parser.add_argument("engines", nargs="*", default=ENGINES)
    arguments = parser.parse_args()
    paths = sorted(p for p in arguments.folder.rglob("*") if p.suffix in (".bpl", ".phase"))
    results = {path: check(arguments.binary, path, "") for path in paths}
    logs = {path: log for path, (is_decided, log) in results.items() if is_decided}
    print(f"{len(logs)} of {len(paths)} files are decided", flush=True)
    for engine in arguments.engines:
        tried = [path for path, log in logs.items() if f" {engine.lower()}" in log]
        wins = [path.stem for path in tried if not check(arguments.binary, path, engine)[0]]
        print(f"{engine}: runs on {len(tried)}, alone wins {len(wins)}:", *wins, flush=True)


if __name__ == "__main__":
    main()
