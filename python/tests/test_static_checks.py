"""C1, C3 and C2* on imported random programs, against Regelum's own compiler."""

import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import regelum
from regelum.core._checks import _check_c2star, _cyclic_sccs, _phase_transition_edges

from random_programs import GraphProgram
from support import Workspace, load

PROGRAMS = 200


def test_results_equal_regelums(workspace: Workspace) -> None:
    models = [
        workspace.model(GraphProgram(seed).source(), name=f"seed_{seed}.py")
        for seed in range(PROGRAMS)
    ]
    with ThreadPoolExecutor(2) as pool:
        sources = list(pool.map(workspace.imported, models))
    files = [model.with_suffix(".phase") for model in models]
    for file, source in zip(files, sources, strict=True):
        file.write_text(source)
    result = workspace.tickproof("check", "--format", "json", "--timeout", 60, *files)
    reports = {report["path"]: report for report in json.loads(result.stdout)["files"]}

    seen: Counter[str] = Counter()
    for model, file, source in zip(models, files, sources, strict=True):
        system, report = load(model).build(strict=False), reports[str(file)]
        assert report["verdict"] == ("verified" if system.compile_report.ok else "failed"), model
        failures = regelum_failures(system)
        assert our_failures(report, source) == failures, model
        seen.update([report["verdict"], *(code for code, _ in failures)])
        seen.update(compare_components(system, report, str(model)))

    # Agreement means little unless the programs reach every outcome.
    outcomes = ["verified", "c1-cycle", "c3-overlap", "c3-gap", "certified", "infinite", "unproved"]
    assert all(seen[outcome] >= 5 for outcome in outcomes), seen


def regelum_failures(system: regelum.PhasedReactiveSystem) -> set[tuple[str, str]]:
    phrases = {"C1 violation": "c1-cycle", "overlap": "c3-overlap", "no transition": "c3-gap"}
    return {
        (code, issue.location)
        for issue in system.compile_report.issues
        for phrase, code in phrases.items()
        if phrase in issue.message
    }


def our_failures(report: dict[str, Any], source: str) -> set[tuple[str, str]]:
    failures = set()
    for item in report["diagnostics"]:
        if item["code"] in ("c1-cycle", "c3-overlap", "c3-gap"):
            above = "\n".join(source.splitlines()[: item["line"]])
            failures.add((item["code"], re.findall(r"phase (\w+) \{", above)[-1]))
    # Regelum does not look for a gap once it has found an overlap.
    return failures - {("c3-gap", phase) for code, phase in failures if code == "c3-overlap"}


def compare_components(
    system: regelum.PhasedReactiveSystem, report: dict[str, Any], label: str
) -> list[str]:
    components = _cyclic_sccs(
        [phase.name for phase in system.phases], _phase_transition_edges(system.phases)
    )
    assert sorted(tuple(ours["phases"]) for ours in report["sccs"]) == list(components), label
    messages = {issue.location: issue.message for issue in system.compile_report.issues}
    for ours in report["sccs"]:
        location = "SCC {" + ", ".join(ours["phases"]) + "}"
        message = messages.get(location)
        if message is None:
            assert ours["c2star"] == "certified", label
        elif f"finite bound N_S={ours['bound']};" in message:
            assert ours["c2star"] == "infinite", label
        else:
            # Regelum stops at its limit, where we go on to look for a lasso.
            assert f"SAT through depth {ours['limit']};" in message, label
            assert ours["c2star"] in ("infinite", "unproved"), label
        if depth := ours["first_unsat_depth"]:
            assert certifies(system, location, depth), label
            assert depth == 1 or not certifies(system, location, depth - 1), label
    return [ours["c2star"] for ours in report["sccs"]]


def certifies(system: regelum.PhasedReactiveSystem, location: str, depth: int) -> bool:
    issues = _check_c2star(system.phases, system.nodes, depth=None, max_depth=depth)
    return all(issue.location != location for issue in issues)
