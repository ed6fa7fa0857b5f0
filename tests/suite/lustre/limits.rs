//! Oversized and damaged text gets an answer.

use super::{TANK, assert_refused, main_node};
use crate::checking::{check_all, list, problems};
use crate::random::choices::Choices;
use crate::tools::Folder;

fn each(count: usize, part: impl Fn(usize) -> String) -> String {
    (1..=count).map(part).collect()
}

fn negations(count: usize) -> String {
    main_node("", &format!("check {}a or true;", "not ".repeat(count)))
}

fn digits(count: usize) -> String {
    main_node("", &format!("check {} > 0;", "9".repeat(count)))
}

fn dimensions(count: usize) -> String {
    format!("node main(cells: bool{}) returns (); let check true; tel", "[1]".repeat(count))
}

/// Each node's output is `value`, in which `inner` calls the node before it.
fn calls(depth: usize, value: &str) -> String {
    let node = |level, value: &str| format!("node n{level}(p: bool) returns (q: bool); let q = {value}; tel\n");
    let nodes = each(depth - 1, |level| node(level + 1, &value.replace("inner", &format!("n{level}"))));
    format!("{}{nodes}{}", node(1, "p"), main_node("", &format!("check n{depth}(a) = a;")))
}

/// Each stream waits for the one that is declared after it.
fn waiting(count: usize) -> String {
    let equations = each(count, |at| format!("s{} = s{at};\n", at - 1));
    let locals = format!("s0{}: bool", each(count, |at| format!(", s{at}")));
    main_node(&locals, &format!("{equations} s{count} = true; check s0;"))
}

#[test]
fn what_is_within_the_limits_is_verified() {
    for report in check_all("lus", &[negations(1_990), digits(5_000), dimensions(100), calls(200, "inner(p)")], &[]) {
        assert_eq!(report["verdict"], "verified", "{}: {:?}", report["path"], problems(&report));
    }
}

#[test]
fn what_is_beyond_them_is_refused() {
    let constants = each(100, |at| format!("const C{} = C{at};\n", at - 1));
    let cases = [
        (negations(2_001), "2000"),
        (negations(100_000), "2000"),
        (main_node("", &format!("check x{} > 0;", " + x".repeat(2_001))), "2000"),
        (digits(5_001), "5000 digits"),
        (main_node("", "check 1.0e99999999999 > r;"), "5000 digits"),
        (dimensions(101), "100 levels"),
        (main_node("cells: ¦int[101][100]", "cells = pre cells;"), "10000 scalars"),
        (main_node("cells: ¦int[99999999999999999999]", "cells = pre cells;"), "10000 scalars"),
        (format!("{constants}const C100 = 1;{}", main_node("", "check a;")), "100 definitions"),
        (calls(201, "inner(p)"), "200 deep"),
        (calls(40, "inner(inner(p))"), "too large"),
        (waiting(20_001), "20000 operators"),
    ];
    assert_refused(&cases.map(|(source, words)| (source, "limit-exceeded", words)));
}

fn mutated(choices: &mut Choices) -> String {
    const MARKS: [&str; 16] =
        ["pre ", " -> ", "(", ")", "()", "[0]", "{", ",", "(*", "--%", "\"", "é", "\r", "0", "1.5", "(open, count)"];
    let mut words: Vec<_> = TANK.split_inclusive(|letter: char| !letter.is_alphanumeric()).collect();
    for _ in 0..=choices.below(3) {
        let (at, other) = (choices.below(words.len()), choices.below(words.len()));
        match choices.below(9) {
            0 | 1 => _ = words.remove(at),
            2 | 3 => words.swap(at, other),
            4 | 5 => words[at] = words[other],
            6 | 7 => words.insert(at, choices.pick(&MARKS)),
            _ => words.truncate(at + 1),
        }
        words.push(" ");
    }
    words.concat()
}

#[test]
fn no_mutation_of_a_model_crashes_the_checker() {
    const COUNT: usize = 600;
    let folder = Folder::with("tank.lus", TANK);
    for seed in 1..COUNT {
        folder.write(&format!("{seed}.lus"), mutated(&mut Choices::seeded(seed as u64)));
    }
    let finished = folder.run("check --format json --timeout 60 .");
    assert_eq!(finished.errors, "");
    let reports = finished.json();
    let (refused, checked): (Vec<_>, Vec<_>) =
        list(&reports["files"]).iter().partition(|it| it["verdict"] == "invalid");
    assert_eq!(refused.len() + checked.len(), COUNT);
    assert!(refused.len() >= 300 && checked.len() >= 10, "{} were checked", checked.len());
    for report in refused.into_iter().chain(checked) {
        let problems = problems(report);
        assert!(report["verdict"] != "unknown" && problems.iter().all(|it| !it.contains("internal")), "{report}");
        assert!(report["verdict"] == "verified" || !problems.is_empty(), "{report}");
    }
}
