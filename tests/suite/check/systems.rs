use serde_json::{Value, json};

use crate::checking::{check_all, diagnostic, lines, list, problems, system, text, tickproof};

fn fields(value: &Value, names: &[&str]) -> Value {
    names.iter().map(|name| value[name].clone()).collect()
}

/// One phase that runs `N` again and again while `guard` holds.
fn looping(node: &str, guard: &str) -> String {
    format!("node N {{ {node} }}\ninitial phase p {{ run N; if ({guard}) goto p; else terminate; }}\n")
}

#[test]
fn static_checks() {
    let flag = "node A { var x: bool = false; }\n";
    for (source, problem, words) in [
        ("node A { var x: int = 0; reads B.y; } node B { var y: int = 0; reads A.x; }\ninitial phase p { run A, B; terminate; }".into(), "c1-cycle:2", "A → B → A"),
        (format!("{flag}initial phase p {{ run A; if (A.x) terminate; }}"), "c3-gap:2", "A.x = false"),
        ("node A { var x: real = 0.0; }\ninitial phase p { run A; if (A.x <= 0.5) terminate; if (A.x >= 0.5) terminate; }".into(), "c3-overlap:2", "A.x = 0.5"),
        (format!("{flag}initial phase p {{ run A; terminate; }}\nphase q {{ terminate; }}"), "unreachable-phase:3", "`q`"),
        ("node A every 2 { var x: bool; }\ninitial phase p { run A; if (A.x) terminate; else terminate; }".into(), "uninitialized-read:2", "A.x"),
        (format!("{flag}initial phase p {{ run A; if (A.x) goto q; else terminate; }}\nonce phase q {{ terminate; }}"), "once-violated:3", "without running"),
    ] {
        let report = system(&source);
        assert_eq!((text(&report["verdict"]), problems(&report)), ("failed", vec![problem.to_owned()]), "{source}");
        assert!(text(&diagnostic(&report, problem.split(':').next().unwrap())["message"]).contains(words), "{report:#}");
    }
}

#[test]
fn the_five_outcomes_of_c2star() {
    let staircase = "node A { var a: int = 0; } node B { var b: int = 0; }
        initial phase p { run A; if (A.a > B.b) goto q; else terminate; }
        phase q { run B; if (B.b > A.a) goto p; else terminate; }";
    let climbing = "node A { var a: int = 0; } node B { var b: int = 0; } node C { var c: int = 0; }
        initial phase p { run A; if (A.a > B.b) goto q; else terminate; }
        phase q { run B; if (B.b > A.a) goto p; else terminate; } option c2star_depth = 5;";
    let fermat = "A.a > 0 && A.b > 0 && A.c > 0 && A.a * A.a * A.a + A.b * A.b * A.b == A.c * A.c * A.c";
    let contradictory = staircase.replace("run B; if (B.b > A.a)", "if (B.b > A.a)");
    for (source, expected) in [
        (contradictory, json!(["certified", 3, null, 64, "verified"])),
        (looping("var x: bool = false;", "N.x"), json!(["infinite", null, "2", 2, "failed"])),
        (climbing.into(), json!(["unproved", null, null, 5, "failed"])),
        (looping("var x: bool = false;", "*"), json!(["unsupported", null, "1", 1, "failed"])),
    ] {
        let report = system(&format!("option refine = false; {source}"));
        let mut found = fields(&report["sccs"][0], &["c2star", "first_unsat_depth", "bound", "limit"]);
        found.as_array_mut().unwrap().push(report["verdict"].clone());
        assert_eq!(found, expected, "{source}");
    }
    let source = format!(
        "option refine = false; {}",
        looping("var a: int = 0; var b: int = 0; var c: int = 0;", &fermat.replace("A.", "N."))
    );
    let output = tickproof().args(["check", "--timeout", "0.5", "-"]).write_stdin(source).assert().code(3);
    assert!(String::from_utf8_lossy(&output.get_output().stdout).contains("warning[c2star-unknown]"));
}

#[test]
fn strict_off_only_lowers_the_severity() {
    let report = system(&format!("option strict = false; {}", looping("var x: bool = false;", "N.x")));
    assert_eq!(
        json!([report["verdict"], diagnostic(&report, "tick-diverges")["severity"]]),
        json!(["failed", "warning"])
    );
}

#[test]
fn refinement_names_its_argument() {
    for (node, guard, argument) in [
        ("var n: int in 0..3 = 3; update { n := if n == 0 then 3 else n - 1; }", "N.n > 0", "exact reachability"),
        ("var n: int = 0; update { n := n + 2; }", "N.n mod 2 == 1", "invariants that exclude the looping states"),
        ("var n: int = *; update { n := n - 1; }", "N.n > 0", "the ranking function `N.n`"),
        ("var n: int = 0; update { n := (n + 1) mod 4; }", "N.n != 0", "the ranking function `4 - N.n mod 4`"),
        (
            "var n: int = 0; update { n := if n == 0 then 3 else n - 1; }",
            "N.n > 0",
            "the lexicographic ranking function `((if N.n <= 0 then 1 else 0), N.n)`",
        ),
        (
            "var a: int = *; var b: int = *; update { if (b > 0) { b := b - 1; } else { a := a - 1; havoc b; } }",
            "N.a > 0",
            "the lexicographic ranking function `(N.a, N.b)`",
        ),
    ] {
        let report = system(&looping(node, guard));
        assert_eq!(fields(&report["sccs"][0], &["refined", "method"]), json!(["terminates", argument]), "{report:#}");
        assert_eq!(report["verdict"], "verified");
    }
}

#[test]
fn a_divergence_is_traced_from_the_initial_state() {
    let report = system(&looping("var n: int in 0..3 = 0; update { if (n < 3) { n := n + 1; } }", "N.n == 3"));
    let component = &report["sccs"][0];
    let start = &component["trace"][component["loop_start"].as_u64().unwrap() as usize];
    assert_eq!(json!([component["refined"], start["kind"], start["tick"]]), json!(["diverges", "loop-start", 2]));
}

#[test]
fn a_loop_that_never_repeats_a_state_diverges_inside_a_set() {
    for (node, guard, set) in [
        ("var n: int = 1; update { n := n + 1; }", "N.n > 0", "`N.n > 0`"),
        ("var n: int = 7; update { n := n - 2; }", "N.n != 0", "`N.n < 0`"),
        ("var n: int = 0; var ok: bool = false; update { havoc ok; n := n + 2; }", "!N.ok && N.n != 3", "`N.n > 3`"),
        ("var n: int = 1; var v: int = 1; update { n := n + v; v := v + 1; }", "N.n > 0", "`N.n > 0 && N.v > 0`"),
        ("var x: real = 1.0; update { x := x / 2.0; }", "N.x > 0.0", "`N.x > 0.0`"),
    ] {
        let report = system(&looping(node, guard));
        let last = list(&diagnostic(&report, "tick-diverges")["steps"]).last().unwrap();
        assert!(text(&last["message"]).contains(set), "{last}");
    }
}

#[test]
fn moving_away_from_the_exit_for_a_while_is_no_divergence() {
    // Each n rises in its first round. The first is turned round by its speed, the second is stopped by an `assume`.
    for node in [
        "var n: int = 1; var speed: int = 9; update { n := n + speed; speed := speed - 1; }",
        "var n: int = 1; update { n := n + 1; assume n * n != 1000000; }",
    ] {
        let report = system(&looping(node, "N.n > 0"));
        assert_eq!(report["sccs"][0]["refined"], "terminates", "{report:#}");
    }
}

#[test]
fn recursion_that_steps_over_its_base_case_is_endless() {
    let report = system(
        "procedure safe(n: int) { if (n > 0) { call safe(n - 3); } }
         procedure past(n: int) { if (n != 0) { call past(n - 3); } }
         node N { var k: int in 0..4 = 0; update { havoc k; call safe(k); call past(k); } }
         initial phase p { run N; terminate; }",
    );
    assert_eq!(problems(&report), ["termination-violated:2"]);
    let steps = list(&diagnostic(&report, "termination-violated")["steps"]);
    assert!(steps.iter().all(|step| !text(&step["message"]).contains("watch")), "{steps:?}");
}

#[test]
fn exact_reachability_proves_what_has_no_short_invariant() {
    // The powers of 4 are squares modulo 1021, and 2 is not.
    let report = system(
        "node N { var x: int in 0..1020 = 1; update { if (*) { x := x * 4 mod 1021; } } }
         initial phase p { run N; terminate; } invariant N.x != 2;",
    );
    assert_eq!(
        fields(list(&report["checks"]).last().unwrap(), &["status", "method"]),
        json!(["proved", "exact reachability"])
    );
}

#[test]
fn a_read_that_cannot_matter_still_needs_a_value() {
    for (body, expected) in [
        ("x := x * 0;", &["uninitialized-read:1"][..]),
        ("assert x == x; x := 1;", &["uninitialized-read:1"]),
        ("while (*) { x := 1; assert x == x; break; } x := 2; x := x * 0;", &[]),
    ] {
        let source = format!("node N {{ var x: int; update {{ {body} }} }} initial phase p {{ run N; terminate; }}");
        assert_eq!(problems(&system(&source)), expected, "{body}");
    }
}

#[test]
fn loops_over_reals_and_bit_vectors_end() {
    let report = system(
        "function {:bvbuiltin \"bvadd\"} add(a: bv4, b: bv4): bv4;
         node N { var x: real = 0.0; var b: bv4 = 0bv4; update { havoc x, b;
           while (x > 0.1) decreases x; { x := x / 2.0; }
           while (b != 3bv4) { b := add(b, 1bv4); } } }
         initial phase p { run N; terminate; }",
    );
    assert_eq!((text(&report["verdict"]), lines(&report, "proved")), ("verified", vec![3, 4]));
}

#[test]
fn a_wrong_decreases_clause_is_named_beside_the_proof() {
    let report = system(
        "node N { var n: int = *; update { havoc n; while (n > 0) decreases -n; { n := n - 1; } } }
         initial phase p { run N; terminate; }",
    );
    assert_eq!(report["checks"][0]["method"], "the ranking function `N.n`, though the stated `decreases` fails");
}

#[test]
fn checks_inside_updates() {
    let report = system(
        "procedure down(n: int) { if (n > 0) { call down(n - 1); } }
         procedure spin(n: int) { if (n == 3) { call spin(n); } }
         node In { var k: int in 0..5 = 0; }
         node N { var q: int = 0;
           var small: int in 0..4 = 0;
           update { var i: int; i := 0;
             while (i < In.k) { i := i + 1; }
             while (i == 2) { }
             call down(i); call spin(i);
             if (In.k != 0 && 10 div In.k > 1) { small := In.k; }
             q := 10 div In.k; } }
         initial phase p { run In, N; terminate; }",
    );
    assert_eq!(
        (lines(&report, "proved"), lines(&report, "violated")),
        (vec![1, 7, 10], vec![2, 5, 8, 11]),
        "{report:#}"
    );
}

#[test]
fn invariants_see_periods_the_clock_and_old_values() {
    let report = system(
        "option base_dt = 0.5; node Slow every 3 { var runs: int = 0; update { runs := runs + 1; } }
         initial phase p { run Slow; terminate; }
         invariant Slow.runs == (Clock.tick + 2) div 3;
         invariant Slow.runs - old(Slow.runs) <= 1;
         invariant Clock.time == real(Clock.tick) * 0.5;
         invariant Slow.runs < 2;
         invariant Slow.runs < 3;",
    );
    assert_eq!((lines(&report, "proved"), lines(&report, "violated")), (vec![3, 4, 5], vec![6, 7]));
}

#[test]
fn tick_length_and_unused_transitions() {
    let source = "option max_phase_steps = 3;
        node N { var n: int in 0..4 = 0; update { n := (n + 1) mod 5; } }
        initial phase p { run N;
          if (N.n > 7) goto q;
          else if (N.n != 0) goto p; else terminate; }
        phase q { terminate; }";
    let report = system(source);
    assert_eq!(fields(&report, &["verdict", "tick_steps"]), json!(["verified", {"max": 5, "exact": true}]));
    assert_eq!(problems(&report), ["tick-too-long:3"]);
    let faded = list(&report["diagnostics"]).iter().filter(|diagnostic| diagnostic["code"] == "never-taken");
    assert_eq!(faded.map(|diagnostic| diagnostic["line"].clone()).collect::<Value>(), json!([4, 6, 6]));
}

#[test]
fn a_system_whose_ticks_are_all_blocked_is_not_verified() {
    let report = system(
        "node N { var n: int = 0; update { assume n > 0; } }\ninitial phase p { run N; terminate; } invariant N.n == 0;",
    );
    assert_eq!((text(&report["verdict"]), problems(&report)), ("unknown", vec!["vacuous:2".to_owned()]));
}

#[test]
fn finite_guards_need_no_solver() {
    let source =
        "node A { var x: int in 0..9 = 0; } initial phase p { run A; if (A.x < 5) goto q; if (A.x >= 5) terminate; }
        phase q { if (A.x > 7) goto p; else terminate; }";
    assert_eq!(check_all("phase", &[source], &[("TICKPROOF_Z3", "/nowhere")])[0]["verdict"], "verified");
}

#[test]
fn slices_keep_verdicts() {
    let counter = |at: usize| {
        let limit = if at == 7 { 2 } else { 3 };
        format!("node N{at} {{ var n: int = 0; update {{ if (In.go && n < 3) {{ n := n + 1; }} }} }} invariant N{at}.n <= {limit};
            phase p{at} {{ run N{at}; if (In.go && N{at}.n > 5) terminate; else goto p{}; }}\n", at + 1)
    };
    let source = (0..12).map(counter).collect::<String>()
        + "node In { var go: bool = false; } initial phase start { run In; goto p0; } phase p12 { terminate; }";
    for disabled in ["", "slice"] {
        let report = check_all("phase", &[&source], &[("TICKPROOF_DISABLE", disabled)]).remove(0);
        assert_eq!((lines(&report, "violated"), lines(&report, "proved").len()), (vec![15], 11));
    }
}

#[test]
fn slices_keep_termination_results() {
    let station = |at: usize| {
        let (step, wait) = [(1, "i < 3"), (0, "i < 3"), (1, "i != n")][[0, 0, 0, 0, 0, 0, 1, 2][at]];
        format!(
            "node N{at} {{ var n: int = 0; update {{ var i: int; i := 0; n := if n == 0 then 3 else n - {step};
              while ({wait}) {{ i := i + 2; }} }} }}
            phase p{at} {{ run In, N{at}; if (N{at}.n > 0 && In.go) goto p{at}; else goto p{}; }}\n",
            at + 1
        )
    };
    let source = (0..8).map(station).collect::<String>()
        + "node In { var go: bool = false; } initial phase start { goto p0; } phase p8 { terminate; }";
    let report = system(&source);
    assert_eq!(problems(&report), ["tick-diverges:21", "termination-violated:23"]);
    assert_eq!(lines(&report, "proved"), [2, 5, 8, 11, 14, 17, 20]);
}

#[test]
fn each_of_many_loops_in_a_tick_gets_its_own_invariant() {
    let station = "node Order# { var amount: int in 0..40 = 0; }
        node Doser# {
          var left: int = 0; var given: int = 0; var busy: bool = false;
          update {
            if (!busy) { left := Order#.amount; given := 0; }
            if (left > 0) { left := left - 1; given := given + 1; }
            busy := left > 0;
          }
        }
        phase order# { run Order#; goto dose#; }
        phase dose# { run Doser#; if (Doser#.busy) goto dose#; else goto NEXT; }
        invariant !Doser#.busy && Doser#.given <= 40;\n";
    let stations = (0..12).map(|at| station.replace('#', &at.to_string()).replace("NEXT", &format!("order{}", at + 1)));
    let ends = "option max_phase_steps = 1000; initial phase first { goto order0; } phase order12 { terminate; }\n";
    let report = system(&format!("{ends}{}", String::from_iter(stations)));
    assert_eq!(report["verdict"], "verified", "{:#}", report["diagnostics"]);
}

#[test]
fn a_phase_that_no_execution_enters_does_not_count_for_the_length_of_a_tick() {
    let report = system(
        "node Plant { var is_odd: bool = false; update { is_odd := false; } }
         initial phase first { run Plant; if (Plant.is_odd) goto second; else goto third; }
         phase second { goto third; }
         phase third { terminate; }
         invariant !Plant.is_odd;",
    );
    assert_eq!(report["tick_steps"], json!({"max": 2, "exact": true}));
}
