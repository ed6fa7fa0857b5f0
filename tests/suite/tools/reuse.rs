//! The tools on imports, templates, families and requirements.

use std::path::Path;

use serde_json::json;

use super::Folder;
use super::adapter::Adapter;

const TALLY: &str = "template Tally(const Step: int) {
  var total: int = 0;
  update {
    total := total + Step;
  }
}
";

const TALLIES: &str = r#"import "tally.phase";
node Sum[i in 0..1] = Tally(Step: i + 1);
node Fixed { var v[i in 0..1]: int = 5 * i; update { } }
initial phase p { run Sum, Fixed; terminate; }
"#;

fn tallies() -> Folder {
    let folder = Folder::with("a.phase", TALLIES);
    folder.write("tally.phase", TALLY);
    folder
}

#[test]
fn a_run_has_a_column_for_each_member() {
    let rows = tallies().run("run --ticks 2 --format json a.phase").exits(0).json()["rows"].take();
    assert_eq!(
        rows.as_array().unwrap().last().unwrap()["values"],
        json!({"Sum[0].total": "2", "Sum[1].total": "4", "Fixed.v[0]": "0", "Fixed.v[1]": "5"})
    );
}

#[test]
fn a_picture_names_a_family_once() {
    let graph = tallies().run("graph --format json a.phase").exits(0).json();
    assert_eq!(graph["nodes"][0]["detail"], "Sum ×2, Fixed");
}

#[test]
fn a_breakpoint_in_an_imported_template_stops_in_each_instance() {
    let mut adapter = Adapter::new("a.phase", TALLIES);
    let library = Path::new(&adapter.program).with_file_name("tally.phase");
    std::fs::write(&library, TALLY).unwrap();
    adapter.ask("setBreakpoints", json!({"source": {"path": library}, "breakpoints": [{"line": 4}]}));
    assert_eq!(adapter.start(json!({"mode": "run", "ticks": 2}))["reason"], "breakpoint");
    assert_eq!(adapter.stack(), ["Sum[0].update:4", "phase p:4", "tick 0:4"]);
    let frames = adapter.ask("stackTrace", json!({"threadId": 1}))["stackFrames"].take();
    assert_eq!([0_usize, 1].map(|frame| frames[frame]["source"]["name"].clone()), ["tally.phase", "a.phase"]);
    assert_eq!(adapter.go("continue")["reason"], "breakpoint");
    assert_eq!(adapter.stack()[0], "Sum[1].update:4");
    assert_eq!([adapter.watch("total", 1), adapter.watch("Sum[0].total", 1)], ["0", "1"]);
}

#[test]
fn a_lasso_across_ticks_is_saved_and_replayed() {
    const QUEUE: &str = "node In { var request: bool = false; var grant: bool = false; }
        node Job { var waits: bool = false; update { waits := (waits || In.request) && !In.grant; } }
        initial phase p { run In, Job; terminate; }
        requirement Served: Job.waits leads to !Job.waits;";
    let folder = Folder::with("a.phase", QUEUE);
    folder.run("check --timeout 60 --save-counterexamples saved a.phase").exits(1);
    let files = folder.path("saved").read_dir().unwrap().map(|file| file.unwrap().file_name().display().to_string());
    let saved: Vec<_> = files.filter(|name| name.ends_with(".json")).collect();
    assert_eq!(saved.len(), 1, "{saved:?}");
    let replay = format!("run --format json --replay saved/{} a.phase", saved[0]);
    let stop = folder.run(&replay).exits(1).json()["stop"].take();
    assert_eq!(json!([stop["reason"], stop["line"]]), json!(["failed", 4]));
    folder.write("a.phase", format!("{QUEUE} fair In.grant;"));
    folder.run(&replay).exits(2);
}

#[test]
fn the_formatter_lays_out_the_new_forms_once() {
    const UNTIDY: &str = r#"import   "std" ;type Level=int in 0 .. 0xFF;
template T ( const P:int,x:bool ){var v [ i in 0..1 ]:uint8=i;assume v[0]<=10_000;
update{for(i in 0..1){switch(v[i]){case 0,1{v[i]:=P;}else{break;}}}}cover C:x;}
node N [ i in 0..2 ] every 2=T ( P:500ms,x:rose( A.on ) );define D=( count i in 0..2::N[i].v[0]>0 );
fair  !A.on;requirement R [ i in 0..2 ]"why":A.on  leads  to D>i  within  2.5s;"#;
    let folder = Folder::with("a.phase", UNTIDY);
    folder.run("fmt a.phase").exits(0);
    let tidy = folder.read("a.phase");
    for line in [
        "import \"std\";",
        "type Level = int in 0..0xFF;",
        "template T(const P: int, x: bool) {",
        "  var v[i in 0..1]: uint8 = i;",
        "  update { for (i in 0..1) { switch (v[i]) { case 0, 1 { v[i] := P; } else { break; } } } }",
        "node N[i in 0..2] every 2 = T(P: 500ms, x: rose(A.on));",
        "define D = (count i in 0..2 :: N[i].v[0] > 0);",
        "fair !A.on;",
        "requirement R[i in 0..2] \"why\": A.on leads to D > i within 2.5s;",
    ] {
        assert!(tidy.lines().any(|written| written == line), "`{line}` is not in:\n{tidy}");
    }
    folder.run("fmt a.phase").exits(0);
    assert_eq!(folder.read("a.phase"), tidy);
}
