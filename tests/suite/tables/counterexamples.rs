//! A saved table fails on the faulty model, and passes once that is mended.

use std::fs;
use std::path::Path;

use crate::tools::Folder;

/// Returns the tables.
#[track_caller]
fn guards_the_mend(faulty: &str, mended: &str) -> Vec<String> {
    let folder = Folder::with("faulty.phase", faulty);
    folder.write("mended.phase", mended);
    folder.run("check --timeout 60 --save-counterexamples found faulty.phase").exits(1);
    let names = folder.path("found").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let tables: Vec<_> = names.filter(|name| name.ends_with(".csv")).map(|name| format!("found/{name}")).collect();
    assert!(!tables.is_empty());
    for table in &tables {
        let run = |model| folder.run(&format!("run --quiet --format json --timeout 60 --inputs {table} {model}.phase"));
        assert_eq!(run("faulty").exits(1).json()["stop"]["reason"], "failed", "{}", folder.read(table));
        assert!(run("mended").json()["stop"].is_null(), "{}{:?}", folder.read(table), run("mended"));
        folder.run(&format!("run --replay {} faulty.phase", table.replace(".csv", ".json"))).exits(1);
    }
    tables.iter().map(|table| folder.read(table)).collect()
}

/// `LIMIT` is one too high in the faulty model.
#[track_caller]
fn with_limit(declarations: &str) -> String {
    let source = format!("{declarations}\ninitial phase scan {{ run In, Out; terminate; }}\ninvariant Out.level <= 5;");
    guards_the_mend(&source.replace("LIMIT", "6"), &source.replace("LIMIT", "5")).remove(0)
}

#[test]
fn the_faulty_examples() {
    let read = |path: String| fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap();
    for name in ["battery", "charger", "crossing", "emergency_stop", "level_crossing", "lift"] {
        guards_the_mend(&read(format!("examples/faulty/{name}.phase")), &read(format!("examples/{name}.phase")));
    }
}

#[test]
fn only_inputs_are_saved_and_only_where_they_change() {
    let table = with_limit(
        "node In { var up: bool = false; }
        node Out { var level: int = 0; update { level := if In.up then min(level + 1, LIMIT) else 0; } }",
    );
    assert_eq!(table, "tick,In.up\n0,true\n5,true\n");
}

#[test]
fn a_free_first_value_has_a_row_of_its_own() {
    let table = with_limit(
        "node In { var step: int in 0..9 = *; update { } }
        node Out { var level: int = 0; update { level := if In.step == 7 then LIMIT else 0; } }",
    );
    assert!(table.starts_with("tick,In.step\nstart,7\n"), "{table}");
}

#[test]
fn a_constant_without_a_value_has_a_column() {
    let table = with_limit(
        "const Gain: int; node In { var up: bool = false; }
        node Out { var level: int = 0; update { level := if In.up && Gain == 42 then LIMIT else 0; } }",
    );
    assert!(table.starts_with("tick,In.up,Gain\n0,true,42\n"), "{table}");
}

#[test]
fn choices_inside_updates_are_kept() {
    let follower = "node Out { var level: int = 0; update { level := min(In.position, LIMIT); } }";
    for update in [
        "if (*) { position := position + 1; }",
        "if (*) { position := 0; } else { position := position + 1; }",
        "havoc position; assume position <= old(position) + 2;",
        "var step: int; havoc step; assume 0 <= step && step <= 1; position := position + step;",
    ] {
        with_limit(&format!("node In {{ var position: int = 0; update {{ {update} }} }}\n{follower}"));
    }
}

#[test]
fn a_sensor_that_is_read_again_in_a_tick_has_all_its_values() {
    let source = "node Link { var up: bool = false; }
        node Tries { var count: int = 0; update { count := if Link.up then count else count + 1; } }
        node Reset { var late: bool = false; update { late := Link.up && Tries.count - prev(Tries.count) == LIMIT; } }
        initial phase connect { run Link, Tries; if (Link.up || Tries.count mod 3 == 0) goto done; else goto connect; }
        phase done { run Reset; terminate; }
        invariant !Reset.late;";
    let tables = guards_the_mend(&source.replace("LIMIT", "2"), &source.replace("LIMIT", "3"));
    assert!(tables[0].contains("false|false|true"), "{tables:?}");
}
