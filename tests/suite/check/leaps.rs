//! IC3 alone, on controllers whose proofs need lemmas across long waits.

use crate::checking::{check_all, list, status_of, text};

const ALONE: [(&str, &str); 1] =
    [("TICKPROOF_DISABLE", "polyhedra,inference,houdini,spacer,bdd,induction,bmc,simulation")];

/// Three steps with time-outs of 3, 5 and 2 units.
pub fn sequence(unit: usize, deadline: usize) -> String {
    format!(
        "enum Step {{ Idle, Fill, Stir, Drain }}
         node Io {{ var start: bool = false; var done: bool = false; }}
         node Batch {{ var step: Step = Step.Idle; var spent: int = 0;
           update {{ spent := spent + 1;
             switch (step) {{
               case Step.Idle {{ if (Io.start) {{ step := Step.Fill; }} }}
               case Step.Fill {{ if (Io.done || spent >= 3 * {unit}) {{ step := Step.Stir; }} }}
               case Step.Stir {{ if (spent >= 5 * {unit}) {{ step := Step.Drain; }} }}
               case Step.Drain {{ if (Io.done || spent >= 2 * {unit}) {{ step := Step.Idle; }} }} }}
             if (step != old(step) || step == Step.Idle) {{ spent := 0; }} }} }}
         initial phase scan {{ run Io, Batch; terminate; }}
         requirement Ends: Batch.step == Step.Fill leads to Batch.step == Step.Idle within {deadline};"
    )
}

#[test]
fn a_deadline_is_the_sum_of_the_time_outs_whatever_their_length() {
    let sources =
        [sequence(7, 70), sequence(7, 69), sequence(700, 7_000), sequence(700, 6_999), sequence(70_000, 700_000)];
    let reports = check_all("phase", &sources, &ALONE);
    let statuses: Vec<_> = reports.iter().map(|report| status_of(report, "Ends")).collect();
    assert_eq!(statuses, ["proved", "violated", "proved", "violated", "proved"]);
}

#[test]
fn a_level_rises_only_until_a_slow_valve_is_open() {
    let basin = |rim: &str| {
        format!(
            "node Rain {{ var fall: real in 0.0..0.002 = 0.0; }}
             node Basin {{ var level: real = 0.0; update {{ level := max(level + Rain.fall - (if prev(Valve.travel) == 500 then 0.003 else 0.0), 0.0); }} }}
             node Valve {{ var travel: int in 0..500 = 0; update {{ travel := if Basin.level > 4.0 then min(travel + 1, 500) else 0; }} }}
             initial phase scan {{ run Rain, Basin, Valve; terminate; }}
             requirement Dry: Basin.level <= {rim};"
        )
    };
    let reports = check_all("phase", &[basin("5.01"), basin("4.99")], &ALONE);
    assert_eq!([status_of(&reports[0], "Dry"), status_of(&reports[1], "Dry")], ["proved", "violated"]);
}

#[test]
fn a_timer_in_a_slow_task() {
    let source = |wait: usize| {
        format!(
            "import \"std\"; node Door {{ var open: bool = false; }} node Late every 10 = OnDelay(30, Door.open);
             initial phase scan {{ run Door, Late; terminate; }} requirement Soon: held(Door.open, {wait}) ==> Late.done;"
        )
    };
    let reports = check_all("phase", &[source(40), source(39)], &ALONE);
    assert_eq!([status_of(&reports[0], "Soon"), status_of(&reports[1], "Soon")], ["proved", "violated"]);
}

#[test]
fn a_filter_stays_close_to_what_it_follows() {
    let heater = |most: &str| {
        format!(
            "node Supply {{ var gain: real in 0.0..0.08 = 0.0; }}
             node Coil {{ var heat: real = 0.0; update {{ heat := if Relay.on then heat + Supply.gain else max(heat - 0.1, 0.0); }} }}
             node Probe {{ var reading: real = 0.0; update {{ reading := reading + 0.25 * (Coil.heat - reading); }} }}
             node Relay {{ var on: bool = false; update {{ on := Probe.reading < 10.0; }} }}
             initial phase plant {{ run Supply, Coil; goto scan; }} phase scan {{ run Probe, Relay; terminate; }}
             requirement Cool: Coil.heat < {most};"
        )
    };
    let reports = check_all("phase", &[heater("11.0"), heater("10.1")], &ALONE);
    assert_eq!([status_of(&reports[0], "Cool"), status_of(&reports[1], "Cool")], ["proved", "violated"]);
}

#[test]
fn a_counterexample_leaps_over_a_wait_and_still_counts_its_ticks() {
    let report = check_all("phase", &[sequence(70_000, 699_999)], &ALONE).remove(0);
    let ends = list(&report["checks"]).iter().find(|check| check["name"] == "Ends").unwrap();
    assert_eq!(text(&ends["status"]), "violated");
    assert_eq!(list(&ends["trace"]).iter().filter_map(|step| step["tick"].as_u64()).max(), Some(699_999));
    let timeline = text(&ends["timeline"]["text"]);
    assert!(timeline.contains("210000 ") && timeline.contains("560000 "), "{timeline}");
}

#[test]
fn an_assertion_that_defines_an_input_does_not_stop_the_runs() {
    let source = "node main(copy, other, time: int) returns (ok: bool);
        let assert time = (0 -> pre time + 1); assert copy = 7 * time + other; ok = time < 500 or copy = other;
        --%PROPERTY ok;
        tel";
    let runs_alone = [("TICKPROOF_DISABLE", "bmc,bdd,simulation,inference")];
    assert_eq!(status_of(&check_all("lus", &[source], &runs_alone)[0], "ok"), "violated");
}

#[test]
fn an_invariant_names_a_wait_and_so_proves_its_deadline_with_no_search() {
    let wait = "waited(Batch.step == Step.Fill, Batch.step == Step.Idle, 70)";
    let source = |stirring: usize| {
        format!(
            "{}
             invariant 0 <= Batch.spent && Batch.spent < (if Batch.step == Step.Fill then 21 else if Batch.step == Step.Stir then 35 else 14);
             invariant {wait} <= (if Batch.step == Step.Idle then 0 else Batch.spent + 1
                 + (if Batch.step == Step.Fill then 0 else if Batch.step == Step.Stir then {stirring} else 56));",
            sequence(7, 70)
        )
    };
    let stated = [("TICKPROOF_DISABLE", "ic3,polyhedra,inference,houdini,spacer,bdd,induction,bmc,simulation")];
    assert_eq!(check_all("phase", &[source(21)], &stated)[0]["verdict"], "verified");
    let wrong = check_all("phase", &[source(20)], &[]).remove(0);
    assert_eq!([text(&wrong["verdict"]), status_of(&wrong, "Ends")], ["failed", "proved"]);
}

#[test]
fn a_flag_is_tied_to_the_bit_of_a_word() {
    let source = |position: usize| {
        format!(
            "node Bus {{ var word: uint16 = 0; }}
             node Drive {{ var wanted: bool = false; var on: bool = false;
               update {{ on := bit(Bus.word, 2) && (on || !wanted); wanted := bit(Bus.word, 2); }} }}
             initial phase scan {{ run Bus, Drive; terminate; }}
             requirement Edge: rose(Drive.on) ==> rose(bit(Bus.word, {position}));"
        )
    };
    let reports = check_all("phase", &[source(2), source(3)], &ALONE);
    assert_eq!([status_of(&reports[0], "Edge"), status_of(&reports[1], "Edge")], ["proved", "violated"]);
}

#[test]
fn a_short_counter_limits_a_number_that_doubles() {
    let source = |most: usize| {
        format!(
            "node Io {{ var on: bool = false; }}
             node Loads {{ var spent: int in 0..50 = 0; var closed: int = 0; var mask: int = 0;
               update {{ spent := if Io.on && spent < 50 then spent + 1 else 0;
                 if (!Io.on) {{ closed, mask := 0, 0; }}
                 else if (spent == 50 && closed < 9) {{ closed, mask := closed + 1, 2 * mask + 1; }} }} }}
             initial phase scan {{ run Io, Loads; terminate; }}
             requirement Fits: Loads.mask <= {most};"
        )
    };
    let reports = check_all("phase", &[source(511), source(510)], &ALONE);
    assert_eq!([status_of(&reports[0], "Fits"), status_of(&reports[1], "Fits")], ["proved", "violated"]);
}

/// A lamp that no claim reads, and that keeps any two ticks in a row from being alike.
pub fn with_blinker(source: &str) -> String {
    source.replace("run Io, Batch;", "run Io, Batch, Lamp;")
        + "\nnode Lamp { var n: int in 0..6 = 0; var on: bool = false;
             update { if (n == 6) { n, on := 0, !on; } else { n := n + 1; } } }"
}

#[test]
fn a_blinker_does_not_keep_a_counterexample_from_leaping() {
    let report = check_all("phase", &[with_blinker(&sequence(50_000, 499_999))], &ALONE).remove(0);
    let ends = list(&report["checks"]).iter().find(|check| check["name"] == "Ends").unwrap();
    assert_eq!(text(&ends["status"]), "violated");
    assert_eq!(list(&ends["trace"]).iter().filter_map(|step| step["tick"].as_u64()).max(), Some(499_999));
}

#[test]
fn a_leap_stops_at_a_rare_event() {
    let source = |lamp: &str| {
        format!(
            "node Io {{ var start: bool = false; }}
             node Batch {{ var spent: int = 0; update {{ spent := if Io.start then spent + 1 else 0; }} }}
             node Lamp {lamp}
             initial phase scan {{ run Io, Batch, Lamp; terminate; }}
             requirement Short: Batch.spent < 20000;"
        )
    };
    let sources = [
        "every 1000 { var on: bool = false; update { on := !on; } }",
        "every 300 { var on: bool = false; update { on := !on; } }",
        "{ var on: bool = false; update { if (Batch.spent mod 1000 == 999) { on := !on; } } }",
        "{ var level: int = 0; update { level := min(3 * Batch.spent, 4000) div 700; } }",
    ];
    for report in check_all("phase", &sources.map(source), &ALONE) {
        assert_eq!(status_of(&report, "Short"), "violated");
    }
}

#[test]
fn a_timeline_does_not_show_a_blinker_as_steady_during_a_leap() {
    let claim = "requirement Ends: held(Batch.step == Step.Stir, 2000) ==> Lamp.on && Batch.spent < 0;";
    let source =
        with_blinker(&sequence(500, 5_000)).replace("requirement Ends:", &format!("{claim} requirement Other:"));
    let report = check_all("phase", &[source], &ALONE).remove(0);
    let ends = list(&report["checks"]).iter().find(|check| check["name"] == "Ends").unwrap();
    let timeline = &ends["timeline"];
    let lamp = list(&timeline["signals"]).iter().position(|signal| signal["name"] == "Lamp.on").unwrap();
    let is_long = |row: &&serde_json::Value| row["last_tick"].as_u64() > row["first_tick"].as_u64().map(|it| it + 100);
    let wait = list(&timeline["rows"]).iter().find(is_long).unwrap();
    assert!(list(&wait["varying"]).contains(&lamp.into()), "{}", text(&timeline["text"]));
}

#[test]
fn covers_keep_their_timelines_when_another_check_runs_out_of_time() {
    let source = "node Io { var x: int = 0; var y: int = 0; var z: int = 0; }
        initial phase scan { run Io; terminate; }
        cover Reached[i in 1..20]: Io.x == i;
        requirement Hard: Io.x * Io.x * Io.x + Io.y * Io.y * Io.y + Io.z * Io.z * Io.z != 33;";
    let report =
        crate::tools::Folder::with("c.phase", source).run("check --timeout 5 --format json c.phase").exits(3).json();
    let covers = list(&report["files"][0]["checks"]).iter().filter(|check| check["kind"] == "cover");
    assert_eq!(covers.filter(|cover| cover["timeline"].is_object()).count(), 20);
}
