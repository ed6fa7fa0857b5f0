"""What an edit costs beside the first check, and a second `check` beside the first.

It takes the controllers that each folder's own expected.jsonl calls verified. NAME-bug.phase beside
NAME.phase is its faulty twin. The exit status is 1 if two results contradict each other.

Usage: python3 benches/edits.py target/release/tickproof FOLDER...
"""

import argparse
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import rewrites
from language_server import Message
from timed_editor import Timing, fresh_editor

TARGET_SHARE = 0.05
INSTANT_MILLISECONDS = 50
# Each kind of edit, with the verdict that it cannot rightly have.
WRONG_VERDICTS = {
    "rename": "failed",
    "add": "failed",
    "drop": "failed",
    "double": None,
    "swap": "failed",
    "break": "verified",
    "elsewhere": "verified",
    "mend": "failed",
}
DECIDED = ("proved", "violated")
REFINED = {"terminates": "proved", "diverges": "violated"}


@dataclass
class Edit:
    kind: str
    text: str
    timing: Timing
    first: Timing
    results: Message

    @property
    def share(self) -> float:
        return self.timing.milliseconds / self.first.milliseconds

    def lenient_share(self) -> float:
        is_instant = self.timing.milliseconds < INSTANT_MILLISECONDS
        return min(self.share, TARGET_SHARE) if is_instant else self.share


@dataclass
class Findings:
    left_out: list[str] = field(default_factory=list)
    invalid: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    contradictions: list[str] = field(default_factory=list)


def right_files(folder: Path) -> list[Path]:
    labels = map(json.loads, (folder / "expected.jsonl").read_text().splitlines())
    paths = (folder / label["file"] for label in labels if label["verdict"] == "verified")
    return sorted(path for path in paths if path.suffix == ".phase")


def name_of(path: Path) -> str:
    return f"{path.resolve().parent.name}/{path.stem}"


def versions(path: Path) -> Iterator[tuple[str | None, str]]:
    """Each edit that applies, with the text after it. One without a kind is not timed."""
    text = original = path.read_text()
    for kind, rewrite in (
        ("rename", rewrites.rename_a_node),
        ("add", lambda text: rewrites.add_a_node(text, 8)),
        ("drop", rewrites.drop_a_claim),
        ("double", rewrites.double_a_preset),
        ("swap", rewrites.swap_a_sum),
    ):
        if edited := rewrite(text):
            yield kind, edited
            if kind == "double":
                # It may rightly break a requirement, which the later edits should not inherit.
                yield None, text
            else:
                text = edited
    if (twin := path.with_stem(f"{path.stem}-bug")).exists():
        yield "break", twin.read_text()
        # Not the node of before, for which the server would have a proof.
        if elsewhere := rewrites.add_a_node(twin.read_text(), 12):
            yield "elsewhere", elsewhere
        yield "mend", rewrites.add_a_node(original, 12) or original


def check(binary: str, path: Path, cache: str, timeout: float) -> tuple[float, Message]:
    """The milliseconds for the whole process, and its report."""
    command = [binary, "check", "--format", "json", "--timeout", f"{timeout:g}", os.fspath(path)]
    variables = {**os.environ, "TICKPROOF_CACHE": cache}
    start = time.perf_counter()
    result = subprocess.run(command, env=variables, stdout=subprocess.PIPE, check=False)
    return (time.perf_counter() - start) * 1000, json.loads(result.stdout)["files"][0]


def statuses(report: Message) -> dict[str, str]:
    """By a name that two reports on one text agree on."""
    found: dict[str, str] = {}
    seen: Counter[str] = Counter()
    for each in report["checks"]:
        words = [each["kind"], each.get("name"), each.get("instance")]
        name = f"{' '.join(filter(None, words))} at {each['line']}:{each['column']}"
        # The copies that a `for` makes of a check share their place.
        seen[name] += 1
        found[name if seen[name] == 1 else f"{name} ({seen[name]})"] = each["status"]
    for component in report["sccs"]:
        if refined := component["refined"]:
            found[f"cycle {', '.join(component['phases'])}"] = REFINED.get(refined, "unknown")
    return found


def compare(label: str, warm: Message, cold: Message, findings: Findings) -> None:
    if {warm["verdict"], cold["verdict"]} == {"verified", "failed"}:
        findings.contradictions.append(f"{label}: {warm['verdict']} warm, {cold['verdict']} cold")
    warm_statuses = statuses(warm)
    for name, cold_status in statuses(cold).items():
        status = warm_statuses.get(name, "missing")
        if cold_status in DECIDED and status not in (cold_status, "conditional"):
            found = findings.contradictions if status in DECIDED else findings.lost
            found.append(f"{label}: {name} is {status} warm, {cold_status} cold")


def edit_a_file(binary: str, path: Path, timeout: float, findings: Findings) -> list[Edit] | None:
    name = name_of(path)
    edits = []
    with tempfile.TemporaryDirectory() as scratch:
        # The whole folder, for what the file imports.
        folder = shutil.copytree(path.parent, Path(scratch, "copy"), copy_function=shutil.copyfile)
        copy = folder / path.name
        uri = copy.as_uri()
        with fresh_editor(binary, timeout) as editor:
            first = editor.first_check(uri, path.read_text())
            if first.verdict != "verified":
                findings.left_out.append(f"{name}: {first.verdict} in the editor")
                print(f"{name}: {first.verdict}, left out", flush=True)
                return None
            for kind, text in versions(path):
                timing = editor.change_to(uri, text)
                if kind and timing.verdict == "invalid":
                    # It is refused at once, which would flatter the shares.
                    findings.invalid.append(f"{name}, {kind}")
                elif kind:
                    results = editor.request("tickproof/results", {"uri": uri})
                    edits.append(Edit(kind, text, timing, first, results))
        cells = "".join(f"; {describe(edit)}" for edit in edits)
        print(f"{name}: first {first.milliseconds:,.0f} ms{cells}", flush=True)
        # Only now, so that the cold checks and the server do not compete for the cores.
        for edit in edits:
            label = f"{name}, {edit.kind}"
            if edit.timing.verdict == WRONG_VERDICTS[edit.kind]:
                findings.contradictions.append(f"{label}: {edit.timing.verdict}")
            if "unknown" in (edit.results["verdict"], *statuses(edit.results).values()):
                copy.write_text(edit.text)
                compare(label, edit.results, check(binary, copy, "off", timeout)[1], findings)
    return edits


def describe(edit: Edit) -> str:
    verdict = "" if edit.timing.verdict == "verified" else f" {edit.timing.verdict}"
    return f"{edit.kind} {edit.timing.milliseconds:,.0f} ms ({edit.share:.0%}){verdict}"


def summary(shares: list[float]) -> str:
    """The percentile is one of the samples, since there may be few."""
    high = sorted(shares)[math.ceil(0.9 * len(shares)) - 1]
    return f"median {statistics.median(shares):.1%}, 90th percentile {high:.1%}"


def measure_edits(binary: str, paths: list[Path], timeout: float, findings: Findings) -> None:
    results = (edit_a_file(binary, path, timeout, findings) for path in paths)
    files = [edits for edits in results if edits is not None]
    if not (edits := [edit for each in files for edit in each]):
        return
    print("\n| Edit | Timed | Skipped | Median time | Median share |\n|---|---:|---:|---:|---:|")
    for kind in WRONG_VERDICTS:
        figures = "|"
        if own := [edit for edit in edits if edit.kind == kind]:
            taken = statistics.median(edit.timing.milliseconds for edit in own)
            figures = f"{taken:,.0f} ms | {statistics.median(edit.share for edit in own):.1%}"
        print(f"| {kind} | {len(own)} | {len(files) - len(own)} | {figures} |")
    print(f"\n{len(edits)} edits to {len(files)} files, as a share of the first check:")
    print(f"  plain: {summary([edit.share for edit in edits])}")
    done = summary([edit.timing.until_done / edit.first.until_done for edit in edits])
    print(f"  until the server is done with both: {done}")
    lenient = summary([edit.lenient_share() for edit in edits])
    print(
        f"  with those under {INSTANT_MILLISECONDS} ms as at most {TARGET_SHARE:.0%}: {lenient}\n"
    )


def measure_shell(binary: str, paths: list[Path], timeout: float, findings: Findings) -> None:
    ratios = []
    for path in paths:
        name = name_of(path)
        with tempfile.TemporaryDirectory() as cache:
            first, cold = check(binary, path, cache, timeout)
            if cold["verdict"] != "verified":
                findings.left_out.append(f"{name}: {cold['verdict']} from the shell")
                print(f"{name}: {cold['verdict']}, left out", flush=True)
                continue
            second, warm = check(binary, path, cache, timeout)
        compare(f"{name}, second check", warm, cold, findings)
        ratios.append(second / first)
        print(
            f"{name}: check {first:,.0f} ms; again {second:,.0f} ms ({ratios[-1]:.0%})", flush=True
        )
    if ratios:
        print(f"\nA second check of {len(ratios)} files, beside the first: {summary(ratios)}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    parser.add_argument("--timeout", type=float, default=10, help="seconds for each check")
    part = parser.add_mutually_exclusive_group()
    part.add_argument("--only-edits", action="store_true", help="measure only the editor")
    part.add_argument("--only-shell", action="store_true", help="measure only `check`")
    arguments = parser.parse_args()
    paths = [path for folder in arguments.folders for path in right_files(folder)]
    paths = paths[:: arguments.every]
    findings = Findings()
    load = os.getloadavg()[0]
    if not arguments.only_shell:
        measure_edits(arguments.binary, paths, arguments.timeout, findings)
    if not arguments.only_edits:
        measure_shell(arguments.binary, paths, arguments.timeout, findings)
    for title, lines in {
        "Left out, as the first check is not verified": findings.left_out,
        "Skipped, as the edited text is invalid": findings.invalid,
        "Unknown warm but decided cold": findings.lost,
        "Contradictions": findings.contradictions,
    }.items():
        print(f"{title}: {len(lines)}", *lines, sep="\n  ")
    print(f"{os.cpu_count()} cores; load {load:.1f} before and {os.getloadavg()[0]:.1f} after.")
    sys.exit(1 if findings.contradictions else 0)


if __name__ == "__main__":
    main()
