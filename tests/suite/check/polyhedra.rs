//! The polyhedra alone, on deadlines that rest on a plant and on retries.

use serde_json::Value;

use crate::checking::{check_all, list, status_of};

const ALONE: [(&str, &str); 1] = [("TICKPROOF_DISABLE", "ic3,inference,houdini,spacer,bdd,induction,bmc,simulation")];

fn method(report: &Value) -> &Value {
    &list(&report["checks"]).iter().find(|check| check["name"] == "Ends").unwrap()["method"]
}

/// At the slowest rate, a stroke takes `unit` ticks each way. There are three tries, each with a wait of `2 * unit`.
fn press(unit: usize, deadline: usize) -> String {
    format!(
        "enum Step {{ Idle, Down, Hold, Up }}
         node Io {{ var start: bool = false; var good: bool = false; var speed: int in 4..7 = 4; }}
         node Ram {{ var depth: int in 0..4 * {unit} = 0;
           update {{ if (Press.step == Step.Down) {{ depth := min(depth + Io.speed, 4 * {unit}); }}
                    if (Press.step == Step.Up) {{ depth := max(depth - Io.speed, 0); }} }} }}
         node Press {{ var step: Step = Step.Idle; var spent: int = 0; var tries: int in 0..3 = 0;
           update {{ spent := spent + 1;
             switch (step) {{
               case Step.Idle {{ if (Io.start) {{ step, tries := Step.Down, 0; }} }}
               case Step.Down {{ if (Ram.depth == 4 * {unit}) {{ step, tries := Step.Hold, min(tries + 1, 3); }} }}
               case Step.Hold {{ if (spent >= 2 * {unit}) {{ step := Step.Up; }} }}
               case Step.Up {{ if (Ram.depth == 0) {{ step := if Io.good || tries == 3 then Step.Idle else Step.Down; }} }} }}
             if (step != old(step) || step == Step.Idle) {{ spent := 0; }} }} }}
         initial phase plant {{ run Io, Ram; goto scan; }}
         phase scan {{ run Press; terminate; }}
         requirement Ends: Press.step == Step.Down leads to Press.step == Step.Idle within {deadline};"
    )
}

#[test]
fn a_deadline_is_the_sum_of_all_tries_at_the_slowest_rate_whatever_their_length() {
    let sources = [press(50, 600), press(50_000, 600_000), press(50, 599)];
    let reports = check_all("phase", &sources, &ALONE);
    assert_eq!([method(&reports[0]), method(&reports[1])], ["bounds for each mode"; 2]);
    assert_ne!(status_of(&reports[2], "Ends"), "proved");
    assert_eq!(status_of(&check_all("phase", &sources[2..], &[])[0], "Ends"), "violated");
}

#[test]
fn a_tank_fills_at_a_rate_that_ramps_up() {
    let source = "node Io { var start: bool = false; }
        node Valve { var travel: int in 0..40 = 0; update { travel := if Tank.fills then min(travel + 1, 40) else 0; } }
        node Tank { var fills: bool = false; var level: real = 0.0;
          update { level := if fills then level + 0.25 * real(Valve.travel) else 0.0;
                   fills := (fills || Io.start) && level < 9000.0; } }
        initial phase plant { run Io, Valve; goto scan; }
        phase scan { run Tank; terminate; }
        requirement Ends: Tank.fills leads to !Tank.fills within 950;";
    assert_eq!(method(&check_all("phase", &[source], &ALONE)[0]), "bounds for each mode");
}

/// Each claim `Ends` holds, and polyhedra prove it.
fn assert_proved_alone(sources: &[String]) {
    for (report, source) in check_all("phase", sources, &ALONE).iter().zip(sources) {
        assert_eq!(
            (status_of(report, "Ends"), method(report).as_str()),
            ("proved", Some("bounds for each mode")),
            "{source}"
        );
    }
}

fn assert_violated(sources: &[String]) {
    for (report, source) in check_all("phase", sources, &[]).iter().zip(sources) {
        assert_eq!(status_of(report, "Ends"), "violated", "{source}");
    }
}

/// 600 volts fall to 50 in 248 ticks. At the slowest rate they would take 1,100.
fn discharge(ticks: usize) -> String {
    format!(
        "node Io {{ var on: bool = false; }}
         node Link {{ var volts: real = 0.0; update {{ volts := if Io.on then 600.0 else volts * 0.99; }} }}
         initial phase scan {{ run Io, Link; terminate; }}
         requirement Ends: held(!Io.on, {ticks}) ==> Link.volts <= 50.0;"
    )
}

/// The claim names no counter. Against the greatest leak, the pump takes 197 ticks.
fn pump_down(time_out: usize) -> String {
    format!(
        "enum Step {{ Idle, Pump, Fault }}
         node Io {{ var start: bool = false; var leak: int in 0..2 = 0; }}
         node Lock {{ var step: Step = Step.Idle; var spent: int = 0; var pressure: int = 100000;
           update {{
             if (step == Step.Idle) {{ spent, pressure := 0, 100000; if (Io.start) {{ step := Step.Pump; }} }}
             else if (step == Step.Pump) {{ spent, pressure := spent + 1, pressure - pressure div 50 + Io.leak;
               if (pressure <= 2000) {{ step := Step.Idle; }} else if (spent >= {time_out}) {{ step := Step.Fault; }} }} }} }}
         initial phase scan {{ run Io, Lock; terminate; }}
         requirement Ends: Lock.step != Step.Fault;"
    )
}

/// From the far end, a speed is near any set-point after 47 ticks.
fn follower(deadline: usize) -> String {
    format!(
        "node Io {{ var start: bool = false; var wanted: real in 0.0..1500.0 = 0.0; }}
         node Drive {{ var goal: real = 0.0; var speed: real = 0.0; var busy: bool = false;
           update {{ if (!busy && Io.start) {{ goal, busy := Io.wanted, true; }}
                    else if (abs(speed - goal) <= 12.0) {{ busy := false; }}
                    speed := speed + (goal - speed) / 10.0; }} }}
         initial phase scan {{ run Io, Drive; terminate; }}
         requirement Ends: Drive.busy leads to !Drive.busy within {deadline};"
    )
}

#[test]
fn a_decay_takes_about_its_logarithm() {
    assert_proved_alone(&[discharge(330), pump_down(260), follower(65)]);
    assert_violated(&[discharge(240), pump_down(190), follower(40)]);
}

/// Twelve rounds of two steps, which take 300 and 500 ticks.
fn rinses(deadline: usize) -> String {
    format!(
        "enum Step {{ Idle, Fill, Soak }}
         node Io {{ var start: bool = false; var full: bool = false; }}
         node Wash {{ var step: Step = Step.Idle; var spent: int = 0; var rounds: int in 0..12 = 0;
           update {{ spent := spent + 1;
             if (step == Step.Idle) {{ spent, rounds := 0, 0; if (Io.start) {{ step := Step.Fill; }} }}
             else if (step == Step.Fill && (Io.full || spent >= 300)) {{ step, spent := Step.Soak, 0; }}
             else if (step == Step.Soak && spent >= 500) {{ spent, rounds := 0, rounds + 1;
               step := if rounds >= 12 then Step.Idle else Step.Fill; }} }} }}
         initial phase scan {{ run Io, Wash; terminate; }}
         requirement Ends: Wash.step == Step.Fill leads to Wash.step == Step.Idle within {deadline};"
    )
}

#[test]
fn a_loop_over_several_steps_takes_the_time_of_all_its_rounds() {
    assert_proved_alone(&[rinses(9_600)]);
    assert_violated(&[rinses(9_599)]);
}

/// It is done after 12,000 ticks.
fn minutes(claim: &str) -> String {
    format!(
        "node Io {{ var on: bool = false; }}
         node Timer {{ var tenths: int in 0..9 = 0; var seconds: int in 0..59 = 0; var minutes: int in 0..20 = 0;
           update {{ if (!Io.on) {{ tenths, seconds, minutes := 0, 0, 0; }}
                    else if (tenths < 9) {{ tenths := tenths + 1; }}
                    else if (seconds < 59) {{ tenths, seconds := 0, seconds + 1; }}
                    else {{ tenths, seconds, minutes := 0, 0, min(minutes + 1, 20); }} }} }}
         initial phase scan {{ run Io, Timer; terminate; }}
         requirement Ends: {claim};"
    )
}

#[test]
fn counters_that_carry_add_up_to_a_clock() {
    let not_late = |ticks: usize| minutes(&format!("held(Io.on, {ticks}) ==> Timer.minutes == 20"));
    let not_early = |ticks: usize| minutes(&format!("Timer.minutes == 20 ==> held(Io.on, {ticks})"));
    assert_proved_alone(&[not_late(12_000), not_early(11_999)]);
    assert_violated(&[not_late(11_990), not_early(12_010)]);
}
