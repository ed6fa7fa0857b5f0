//! The termination and the entry points of a `.bpl` file.

use serde_json::{Value, json};

use super::client::Editor;
use crate::checking::{diagnostic, lines, list, problems, text};
use crate::tools::Folder;

const CYCLES: &str = "procedure down(n: int) { var i: int; i := n;
  while (i > 0) { i := i - 1; } }
procedure past(n: int) { var i: int; i := n;
  while (i != 0) { i := i - 1; } }
procedure shrink(n: int) { if (n > 0) { call shrink(n - 1); } }
procedure grow(n: int) { if (n > 0) { call grow(n + 1); } }
procedure spin() { top: goto top; }
";

const WITHDRAWALS: &str = "procedure withdraw(amount: int) { assert amount <= 100; }
procedure little() { call withdraw(40); }
procedure much() { call withdraw(400); }
";

fn check(source: &str, options: &str) -> Value {
    let line = format!("check --format json --timeout 60 program.bpl {options}");
    Folder::with("program.bpl", source).run(line.trim()).json()["files"][0].take()
}

fn marked(source: &str, name: &str) -> String {
    source.replace(&format!("procedure {name}"), &format!("procedure {{:entrypoint}} {name}"))
}

#[test]
fn each_loop_and_recursion_gets_a_check_only_when_asked() {
    let report = check(CYCLES, "--termination");
    assert_eq!((lines(&report, "proved"), lines(&report, "violated")), (vec![2, 5], vec![4, 6, 7]));
    assert!(list(&report["checks"]).iter().all(|check| check["kind"] == "termination"));
    assert_eq!(problems(&report), [4, 6, 7].map(|line| format!("termination-violated:{line}")));
    let report = check(CYCLES, "");
    assert_eq!((text(&report["verdict"]), list(&report["checks"]).len()), ("verified", 0));
}

#[test]
fn each_kind_of_argument_decides_its_loop() {
    let ending = [
        (
            "p, q: int",
            "while (p > 0 && q > 0) { if (q <= p) { q := q - 1; havoc p; assume p > q; } else { p := p - 1; havoc q; assume q > p; } }",
        ),
        ("x, y, z: int", "while (x > 0) { x, y, z := x + y, y + z, z - 1; }"),
        ("h, a, b: real", "while (h > 0.0) { h, a, b := h + a - 2.0, 0.8 * a - 0.6 * b, 0.6 * a + 0.8 * b; }"),
        ("x: int", "while (x >= 0) { x := 14 - 3 * x; }"),
        ("x, y, d: int", "assume d != 0; while (x > 0 && y > 0) { x, y := x + d, y - d; }"),
        ("m: [int]int, at: int", "while (m[at] > 3) { m[at] := m[at] - 2; }"),
        ("one, other: Key", "while (one != other) { other := one; }"),
    ];
    let endless = [
        ("x, was: int", "while (x > 0) { was := x; havoc x; assume x > 3 * was; }"),
        ("m: [int]int", "while (m[4] > 0) { m[4] := m[4] + 2; }"),
        ("x, y: int", "while (x >= 0) { x, y := x + y, 2 * y + 1; }"),
    ];
    for (loops, verdict) in [(&ending[..], "verified"), (&endless, "failed")] {
        for (variables, body) in loops {
            let source = format!("type Key; procedure p() {{ var {variables}; {body} }}");
            assert_eq!(check(&source, "--termination")["verdict"], verdict, "{body}");
        }
    }
}

#[test]
fn a_global_is_part_of_the_state_of_a_recursion() {
    let source = "var fuel: int; procedure burn() modifies fuel; { if (fuel > 0) { fuel := fuel - 1; call burn(); } }";
    let verdicts = ["- 1", "+ 0", "+ 1"].map(|it| check(&source.replace("- 1", it), "--termination")["verdict"].take());
    assert_eq!(verdicts, ["verified", "failed", "failed"]);
}

#[test]
fn a_loop_must_end_only_for_the_arguments_that_it_can_get() {
    let past = CYCLES.lines().skip(2).take(2).collect::<Vec<_>>().join("\n");
    let required = past.replace("(n: int)", "(n: int) requires n >= 0;");
    assert_eq!(lines(&check(&required, "--termination"), "proved"), [2]);
    let called = format!("{past}\nprocedure {{:entrypoint}} start() {{ call past(5); }}");
    assert_eq!(lines(&check(&called, "--termination"), "proved"), [2]);
    assert_eq!(lines(&check(&called.replace("(5)", "(-5)"), "--termination"), "violated"), [2]);
}

#[test]
fn the_setting_turns_termination_on_and_off() {
    let mut editor = Editor::checked("boostan", CYCLES);
    assert_eq!(editor.verdict(), "verified");
    for (termination, verdict, endless) in [(true, "failed", 3), (false, "verified", 0)] {
        let (from, settings) = (editor.log.len(), json!({"tickproof": {"termination": termination}}));
        editor.notify("workspace/didChangeConfiguration", json!({"settings": settings}));
        assert_eq!(editor.done_from(from)["verdict"], verdict);
        assert_eq!(editor.with_code("termination-violated").len(), endless);
    }
}

#[test]
fn executions_start_only_at_the_marked_procedures() {
    let little = marked(WITHDRAWALS, "little");
    let verdicts = [WITHDRAWALS, &little, &marked(&little, "much")].map(|source| check(source, "")["verdict"].take());
    assert_eq!(verdicts, ["failed", "verified", "failed"]);
    let apart = "procedure {:entrypoint} start(); implementation start() { call withdraw(40); }";
    assert_eq!(check(&format!("{WITHDRAWALS}{apart}"), "")["verdict"], "verified");
}

#[test]
fn the_entry_option_overrides_the_marks() {
    assert_eq!(check(&marked(WITHDRAWALS, "much"), "--entry little")["verdict"], "verified");
    assert_eq!(problems(&check(&marked(WITHDRAWALS, "little"), "--entry much")), ["assert-violated:1"]);
}

#[test]
fn an_entry_must_be_a_procedure_with_a_body() {
    for name in ["litle", "outside"] {
        let report = check(&format!("{WITHDRAWALS}procedure outside();"), &format!("--entry {name}"));
        assert_eq!(report["verdict"], "invalid");
        assert!(text(&diagnostic(&report, "unknown-name")["message"]).contains(name));
    }
}
