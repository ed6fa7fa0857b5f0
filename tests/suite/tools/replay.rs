use serde_json::json;

use super::{COUNTER, Finished, Folder, SUM};

/// Saves the only counterexample of `before`, and replays it on `after`.
fn replay(name: &str, before: &str, after: &str) -> Finished {
    let folder = Folder::with(name, before);
    folder.run(&format!("check --save-counterexamples saved {name}")).exits(1);
    let mut files: Vec<_> = folder.path("saved").read_dir().unwrap().map(|file| file.unwrap().file_name()).collect();
    files.retain(|name| name.to_string_lossy().ends_with(".json"));
    assert_eq!(files.len(), 1, "{files:?}");
    folder.write(name, after);
    folder.run(&format!("run --format json --replay saved/{} {name}", files[0].display()))
}

#[test]
fn a_counterexample_survives_comments_and_whitespace() {
    let edited = format!("// New.\n\n{}", COUNTER.replace(" := ", "/* one more */:="));
    let result = replay("a.phase", COUNTER, &edited).exits(1).says("a.phase:11:5").json();
    assert_eq!(result["stop"]["values"], json!({"Counter.count": "2"}));
    assert_eq!(result["rows"].as_array().unwrap().last().unwrap()["values"]["Counter.count"], "1");
    replay("a.bpl", SUM, &SUM.replace("  ", "\t")).exits(1).says("total = 3");
    let invariants =
        format!("{} invariant Counter.count >= 0; invariant Counter.count < 2;", COUNTER.replace("assert", "//"));
    replay("a.phase", &invariants, &invariants.replace(" >= ", ">=").replace("Counter.count < ", "Counter.count\n<"))
        .exits(1)
        .says("invariant fails");
}

#[test]
fn says_where_the_source_no_longer_fits() {
    replay("a.phase", COUNTER, &COUNTER.replace("< 2", "< 3")).exits(2).says("the check at line 9 now holds");
    replay("a.phase", COUNTER, &COUNTER.replace("(Button", "(!Button")).exits(2).says("condition at line 6 now goes");
    replay("a.bpl", SUM, &SUM.replace("sum", "other")).exits(2).says("no procedure `sum`");
    replay("a.bpl", SUM, &SUM.replace("  i := i + 1;", "")).exits(2).says("no longer fits");
}

#[test]
fn replays_a_tick_and_an_update_that_never_end() {
    let tick = "node In { var go: int in 0..9 = 0; }
        node N { var a: int in 0..3 = 0; update { if (In.go == 7) { a := 3 - a; } else { a := 1; } } }
        initial phase first { run In; goto spin; }
        phase spin { run N; if (N.a != 1 && N.a != 2) goto spin; else terminate; }";
    assert_eq!(replay("a.phase", tick, tick).exits(1).says("a.phase:4:").json()["stop"]["reason"], "loop");
    let update = "node N { var a: bool = false; update { while (true) { havoc a; assume a; } } }
        initial phase p { run N; terminate; }";
    assert_eq!(replay("a.phase", update, update).exits(1).json()["stop"]["check"], "termination");
    let recursion = "procedure down(n: int) { if (n != 0) { call down(n); } }
        node N { update { call down(1); } } initial phase p { run N; terminate; }";
    assert_eq!(replay("a.phase", recursion, recursion).exits(1).json()["stop"]["check"], "termination");
}

#[test]
fn reads_version_one_and_refuses_others() {
    let (folder, saved) = (Folder::with("a.phase", COUNTER), include_str!("fixtures/counter-version-1.json"));
    let with = |contents: &str| {
        folder.write("saved.json", contents);
        folder.run("run --format csv --replay saved.json a.phase")
    };
    let output = with(saved).exits(1).says("this assertion fails in tick 1").output;
    assert_eq!(output, "tick,phases,Button.pressed,Counter.count\n0,sense tally,true,1\n");
    with(r#"{"version": 2}"#).exits(2).says("version 2");
    with(&saved[..saved.len() / 2]).exits(2).says("not a counterexample file");
    with(&saved.replace("true", "false")).exits(2).says("no longer fits");
}
