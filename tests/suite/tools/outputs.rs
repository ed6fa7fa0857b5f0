//! SARIF, the time in waveforms, and output that cannot be written.

use serde_json::Value;

use super::{Folder, RETRY};
use crate::checking::{list, text};

const FAULTS: &str = "procedure p(x: int) { assert x > 0; }
procedure q(x: int) { assert x > 0; }
procedure r(x: int) { assert x > 7; }
";

fn sarif(source: &str) -> Value {
    Folder::with("a.bpl", source).run("check --format sarif --timeout 60 a.bpl").exits(1).json()["runs"][0].take()
}

#[test]
fn each_sarif_rule_has_a_paragraph_of_description() {
    let log = sarif(FAULTS);
    let rules = list(&log["tool"]["driver"]["rules"]);
    let violated = rules.iter().find(|rule| rule["id"] == "assert-violated").unwrap();
    assert!(text(&violated["fullDescription"]["text"]).starts_with("Some execution reaches this `assert`"));
    for rule in rules {
        let description = text(&rule["fullDescription"]["text"]);
        assert!(description.contains(' ') && !description.contains('\n'), "{rule}");
    }
}

#[test]
fn sarif_fingerprints_tell_results_apart_and_outlast_a_move() {
    let prints = |source: &str| -> Vec<String> {
        let print = |result: &Value| text(&result["partialFingerprints"]["codeAndText/v1"]).to_owned();
        list(&sarif(source)["results"]).iter().map(print).collect()
    };
    let before = prints(FAULTS);
    assert_eq!(before.iter().collect::<std::collections::BTreeSet<_>>().len(), 3);
    assert_eq!(prints(&format!("// Moved.\n{}", FAULTS.replace(" > ", "\n  > "))), before);
    assert_eq!(prints(&FAULTS.replacen("assert x > 0;", "", 2)), before[2..].to_vec());
}

#[test]
fn a_waveform_keeps_the_time_of_any_period() {
    for (period, unit, times) in [
        ("1.0 / 3.0", "us", "#0 #333333 #666667 #1000000"),
        ("0.0000000000025", "fs", "#0 #2500 #5000 #7500"),
        ("12.3456789012", "ms", "#0 #12346 #24691 #37037"),
        ("5000000000.0", "s", "#0 #5000000000 #10000000000 #15000000000"),
    ] {
        let folder = Folder::with("a.phase", format!("option base_dt = {period}; {RETRY}"));
        let output = folder.run("run --ticks 3 --format vcd a.phase").exits(0).output;
        assert!(output.contains(&format!("$timescale 1 {unit} $end")), "{output}");
        assert_eq!(output.lines().filter(|line| line.starts_with('#')).collect::<Vec<_>>().join(" "), times);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let folder = Folder::with("a.phase", RETRY);
    folder.write("untidy.bpl", "const  a:int;");
    for line in [
        "check a.phase",
        "check --format json a.phase",
        "check --format sarif a.phase",
        "graph a.phase",
        "fmt --check untidy.bpl",
        "explain c3-gap",
        "completions bash",
        "run --format csv a.phase",
        "run --format json a.phase",
        "run --format vcd a.phase",
        "run a.phase",
    ] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let result = folder.command(line).stdout(full).output().unwrap();
        assert_eq!(result.status.code(), Some(2), "{line}");
        assert!(String::from_utf8_lossy(&result.stderr).contains("cannot write the output"), "{line}");
    }
}
