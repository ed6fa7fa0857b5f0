//! Step sequences as they are built: with a watchdog, a table, a counter of jobs, and waits without a deadline.

use crate::checking::{check_all, list, status_of, system};

const IC3: [(&str, &str); 1] =
    [("TICKPROOF_DISABLE", "polyhedra,inference,houdini,spacer,bdd,induction,bmc,simulation")];

/// The oven bakes for 20,000 ticks, if one bit of a word changes at least every fifth.
pub fn oven(limit: usize) -> String {
    format!(
        "node Bus {{ var word: uint16 = 0; }}
         node Dog {{ var last: bool = false; var age: int in 0..5 = 0;
           update {{ var beat: bool; beat := Bus.word div 256 mod 2 == 1;
                    age := if beat != last then 0 else min(age + 1, 5); last := beat; }} }}
         node Oven {{ var baked: int = 0;
           update {{ baked := if Dog.age < 5 && Bus.word mod 2 == 1 then min(baked + 1, 20000) else 0; }} }}
         initial phase scan {{ run Bus, Dog, Oven; terminate; }}
         requirement Brief: Oven.baked <= {limit};"
    )
}

#[test]
fn a_fault_behind_a_watchdog_is_found() {
    let reports = check_all("phase", &[oven(20_000), oven(19_999)], &IC3);
    assert_eq!([status_of(&reports[0], "Brief"), status_of(&reports[1], "Brief")], ["proved", "violated"]);
    let brief = list(&reports[1]["checks"]).iter().find(|check| check["name"] == "Brief").unwrap();
    assert_eq!(list(&brief["trace"]).iter().filter_map(|step| step["tick"].as_u64()).max(), Some(19_999));
}

/// A die is chosen while it has strokes left, and counted five steps later.
fn punch(test: &str) -> String {
    format!(
        "enum Step {{ Idle, Turn, Lock, Feed, Down, Up, Free }}
         node Io {{ var die: int in 1..4 = 1; var sensor: int in 0..9 = 0; var stop: bool = false; }}
         node Punch {{ var step: Step = Step.Idle; var die: int in 1..4 = 1; var strokes[1..4]: int = 0;
           update {{
             if (Io.stop) {{ step := Step.Idle; }}
             else {{ switch (step) {{
               case Step.Idle {{ if (Io.sensor == 1 && strokes[Io.die] {test} 3000) {{ die, step := Io.die, Step.Turn; }} }}
               case Step.Turn {{ if (Io.sensor == 2) {{ step := Step.Lock; }} }}
               case Step.Lock {{ if (Io.sensor == 3) {{ step := Step.Feed; }} }}
               case Step.Feed {{ if (Io.sensor == 4) {{ step := Step.Down; }} }}
               case Step.Down {{ if (Io.sensor == 5) {{ step := Step.Up; }} }}
               case Step.Up {{ if (Io.sensor == 6) {{ strokes[die] := strokes[die] + 1; step := Step.Free; }} }}
               case Step.Free {{ if (Io.sensor == 7) {{ step := Step.Idle; }} }} }} }} }} }}
         initial phase scan {{ run Io, Punch; terminate; }}
         requirement Worn: Punch.strokes[3] <= 3000;"
    )
}

#[test]
fn a_test_at_the_start_of_a_sequence_still_holds_at_its_end() {
    assert_eq!(status_of(&check_all("phase", &[punch("<")], &IC3)[0], "Worn"), "proved");
}

#[test]
fn a_whole_sequence_is_repeated_until_its_counter_is_past_the_limit() {
    assert_eq!(status_of(&check_all("phase", &[punch("<=")], &IC3)[0], "Worn"), "violated");
}

#[test]
fn a_wait_without_a_deadline_lasts_for_a_whole_sequence() {
    let source = |fairness: &str| {
        format!(
            "enum Step {{ Rest, Shut, Fill, Calm, Open }}
             node Io {{ var button: bool = false; var beam: bool = false; var flow: int in 2..5 = 2; }}
             node Lock {{ var step: Step = Step.Rest; var called: bool = false; var t: int = 0;
               var gate: int in 0..120 = 120; var level: int in 0..3200 = 0;
               update {{ called := called || Io.button; t := t + 1;
                 switch (step) {{
                   case Step.Rest {{ if (called) {{ step, level := Step.Shut, 0; }} }}
                   case Step.Shut {{ if (gate == 0) {{ step := Step.Fill; }} else if (!Io.beam) {{ gate := gate - 1; }} }}
                   case Step.Fill {{ level := min(level + Io.flow, 3200); if (level == 3200) {{ step := Step.Calm; }} }}
                   case Step.Calm {{ if (t >= 600) {{ step := Step.Open; }} }}
                   case Step.Open {{ gate := min(gate + 1, 120); if (gate == 120) {{ step, called := Step.Rest, false; }} }} }}
                 if (step != old(step) || step != Step.Calm) {{ t := 0; }} }} }}
             initial phase scan {{ run Io, Lock; terminate; }}
             {fairness}
             requirement Served: Io.button leads to !Lock.called;"
        )
    };
    assert_eq!(status_of(&system(&source("fair !Io.beam;")), "Served"), "proved");
    assert_eq!(status_of(&system(&source("")), "Served"), "violated");
}

#[test]
fn induction_knows_that_a_record_of_true_assumptions_is_true() {
    let source = |assumed: &str| {
        format!(
            "node always(now: bool) returns (ever: bool); let ever = now -> (pre ever and now); tel
             node main(x, y, z: int; kept: bool) returns (ok: bool);
             let
               assert kept = always({assumed});
               assert kept => (x >= 0 and y = (0 -> pre x) and z = (0 -> pre y));
               ok = z >= 0; --%PROPERTY ok;
             tel"
        )
    };
    let alone = [("TICKPROOF_DISABLE", "ic3,polyhedra,inference,houdini,spacer,bdd,simulation")];
    let reports = check_all("lus", &[source("true"), source("x <> 7")], &alone);
    assert_eq!([status_of(&reports[0], "ok"), status_of(&reports[1], "ok")], ["proved", "violated"]);
}
