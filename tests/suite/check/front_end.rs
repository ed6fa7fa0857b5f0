use crate::checking::{boostan, check_all, diagnostic, list, problems, system, text};

const RETRY: &str = "// Wiederholung, höchstens dreimal ✓
const Most: int = 3;
enum Link { Down, Up }
node Radio { var link: Link = Link.Down; }
node Retry {
  var left: int in 0..Most = Most;
  update {
    if (Radio.link == Link.Up || left == 0) { left := Most; } else { left := left - 1; }
    assert left != 1;
  }
}
initial phase connect {
  run Radio, Retry;
  if (Radio.link == Link.Down && Retry.left > 0) goto connect;
  else terminate;
}
";

#[test]
fn one_typo_gives_one_error_and_the_rest_is_still_analysed() {
    for (from, to, line) in [
        ("= 3;", "= 3", 2),
        ("node Radio", "nod Radio", 4),
        ("left := Most;", "left = Most;", 8),
        ("left - 1; }", "left - ; }", 8),
        ("assert left", "asert left", 9),
        ("left == 0)", "left == 0", 8),
        ("run Radio, Retry;", "run Radio Retry;", 13),
        ("goto connect;", "goto;", 14),
    ] {
        let report = system(&format!("{}axiom 1;", RETRY.replace(from, to)));
        assert_eq!(problems(&report), [format!("syntax-error:{line}"), "type-mismatch:17".into()], "{to}");
    }
}

#[test]
fn misspelt_names_get_a_suggestion() {
    for (from, to, meant) in [
        ("Link.Up", "Link.Upp", "Up"),
        ("goto connect", "goto conect", "connect"),
        ("Retry.left >", "left >", "Retry.left"),
    ] {
        assert_eq!(
            diagnostic(&system(&RETRY.replace(from, to)), "unknown-name")["help"],
            format!("did you mean `{meant}`?")
        );
    }
}

#[test]
fn boogie_outside_the_subset_is_named() {
    for (source, feature) in [
        ("function id<T>(x: T): T;", "polymorphic"),
        ("type Field a;", "polymorphic"),
        ("const m: [int]int; axiom m == (lambda i: int :: i);", "lambda"),
        ("var f: float24e8;", "floating-point"),
        ("datatype Pair { Pair(a: int) }", "datatypes"),
        ("procedure p() { async call p(); }", "Civl"),
        ("procedure p() { free call p(); }", "free call"),
    ] {
        assert!(text(&diagnostic(&boostan(source), "unsupported-feature")["message"]).contains(feature), "{source}");
    }
}

#[test]
fn a_name_that_boogie_reserves_elsewhere_is_no_unsupported_feature() {
    let report = boostan("procedure p() returns (action: int) { action = 1; }");
    assert_eq!(diagnostic(&report, "syntax-error")["help"], "assignment is written `:=`");
}

#[test]
fn files_as_people_save_them_give_the_same_results() {
    let latin: Vec<u8> = RETRY.chars().map(|character| u8::try_from(character).unwrap_or(b'?')).collect();
    let variants = [
        RETRY.into(),
        format!("\u{feff}{RETRY}"),
        RETRY.replace('\n', "\r\n"),
        RETRY.replace('\n', "\r"),
        RETRY.replace("  ", "\t"),
        RETRY.trim().into(),
    ];
    let sources: Vec<_> = variants.map(String::into_bytes).into_iter().chain([latin]).collect();
    for report in check_all("phase", &sources, &[]) {
        assert_eq!(problems(&report), ["assert-violated:9"]);
    }
}

#[test]
fn a_file_cut_off_anywhere_gets_a_located_answer() {
    let prefixes: Vec<_> = (0..RETRY.trim().len()).map(|length| &RETRY.as_bytes()[..length]).collect();
    for (report, prefix) in check_all("phase", &prefixes, &[]).iter().zip(&prefixes) {
        let last_line = prefix.split(|byte| *byte == b'\n').count() as u64;
        assert!(
            list(&report["diagnostics"])
                .iter()
                .all(|diagnostic| (1..=last_line).contains(&diagnostic["line"].as_u64().unwrap()))
        );
        assert!(report["verdict"] == "invalid" || last_line <= 4 && report["verdict"] == "verified", "{report:#}");
    }
}

#[test]
fn input_past_a_limit_is_refused_with_the_cause() {
    let doubling: String = (1..60)
        .map(|level| format!("function f{level}(x: int): int {{ f{0}(x) + f{0}(x + 1) }}\n", level - 1))
        .collect();
    for (source, code) in [
        (format!("axiom {}true{};", "(".repeat(100_000), ")".repeat(100_000)), "limit-exceeded"),
        (format!("axiom 1{} > 0;", " + 1".repeat(100_000)), "limit-exceeded"),
        (format!("axiom {}true;", "!".repeat(100_000)), "limit-exceeded"),
        (format!("var m: {}int;", "[int]".repeat(100_000)), "limit-exceeded"),
        (format!("procedure p() {{ {} }}", vec!["if (*) {}"; 100_000].join(" else ")), "limit-exceeded"),
        ("axiom 1e999999999 > 0.0;".into(), "limit-exceeded"),
        (format!("function f0(x: int): int;\n{doubling}"), "limit-exceeded"),
        (" ".repeat(17 << 20), "limit-exceeded"),
        ("\r\n".repeat(5), "syntax-error"),
        ("a\0x\0i\0o\0m\0".into(), "unreadable-file"),
    ] {
        assert_eq!(boostan(&source)["diagnostics"][0]["code"], code, "{}", &source[..10]);
    }
}

#[test]
fn input_just_inside_the_limits_is_verified() {
    let sum = format!("procedure p(x: int) {{ assert x{} == 1901 * x; }}", " + x".repeat(1900));
    let chain: Vec<_> = (0..1500).map(|case| format!("if (x == {case}) {{ y := {case}; }}")).collect();
    let cases = format!("procedure p(x: int) {{ var y: int; y := x; {} assert y == x; }}", chain.join(" else "));
    for report in check_all("bpl", &[sum, cases], &[]) {
        assert_eq!(report["verdict"], "verified");
    }
}

#[test]
fn rules_of_names_and_types() {
    for (source, problem) in [
        ("var g: int;\nprocedure p() { g := 1; }", "illegal-write:2"),
        ("procedure p(x: int) {\nhavoc x; }", "illegal-write:2"),
        ("var g: int; procedure p()\nrequires old(g) > 0; {}", "illegal-use:2"),
        ("procedure p(x: int);\nimplementation p(x: bool) {}", "type-mismatch:2"),
        ("type A = B;\ntype B = [int]A;", "illegal-use:1"),
        ("const c: int;\nvar c: int;", "duplicate-name:2"),
        ("procedure p() {\nbreak; }", "illegal-use:2"),
        ("axiom true &&\ntrue || false;", "syntax-error:1"),
    ] {
        assert_eq!(problems(&boostan(source)), [problem], "{source}");
    }
}
