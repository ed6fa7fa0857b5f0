//! A timeline as a table of text, and as JSON.

use std::io::Write;

use serde_json::{Value as Json, json};
use tabwriter::TabWriter;

use crate::exec::{Moment, Reading, Signal, Timeline};
use crate::logic::{Monitor, Sort, Value, VariableName};
use crate::simulate::Cell;
use crate::text::{count, excerpt};

/// Of a longer timeline, the first rows and the last are shown.
const FIRST_ROWS: usize = 20;
const LAST_ROWS: usize = 40;
const STEADY_IN_A_LINE: usize = 4;
const STEADY_LINES: usize = 4;
const MOST_IN_JSON: usize = 5_000;

fn short(value: &Value) -> String {
    match value {
        Value::Enum(sort, member) => sort.members[*member].to_string(),
        _ => Cell::Scalar(value.clone()).for_people(),
    }
}

/// Its owner, and its own name.
fn heading(signal: &Signal) -> (String, String) {
    match signal.variable.name() {
        VariableName::State { node, variable } => (node.to_string(), variable.to_string()),
        VariableName::Monitor(Monitor::Streak(..)) => ("held".into(), "for".into()),
        VariableName::Monitor(Monitor::Afterglow(..)) => ("recently".into(), "left".into()),
        VariableName::Monitor(Monitor::Waiting { .. }) => ("response".into(), "due for".into()),
        VariableName::Monitor(Monitor::Pending { .. }) => ("response".into(), "is due".into()),
        _ => ("since".into(), "holds".into()),
    }
}

/// A value stands where it changes, and in the first row and the last.
pub fn table(timeline: &Timeline) -> String {
    let (owners, names): (Vec<_>, Vec<_>) = timeline.signals.iter().map(heading).unzip();
    let owners =
        owners.iter().enumerate().map(|(at, owner)| if at > 0 && owners[at - 1] == *owner { "" } else { owner });
    let mut lines = vec![format!("\t{}", owners.collect::<Vec<_>>().join("\t")), format!("tick\t{}", names.join("\t"))];
    let (moments, hidden) = (&timeline.moments, FIRST_ROWS..timeline.moments.len().saturating_sub(LAST_ROWS));
    for (at, moment) in moments.iter().enumerate().filter(|(at, _)| !hidden.contains(at) || *at == hidden.start) {
        let is_whole = at == 0 || at + 1 == moments.len() || !hidden.is_empty() && at == hidden.end;
        let cell = |(signal, reading): (usize, &Reading)| match &reading.value {
            Some(_) if reading.wavers => format!("varies{}", if reading.is_deciding { "*" } else { "" }),
            Some(value)
                if is_whole
                    || reading.is_deciding
                    || moments[at - 1].readings[signal].wavers
                    || moments[at - 1].readings[signal].value != reading.value =>
            {
                format!("{}{}", excerpt(&short(value)), if reading.is_deciding { "*" } else { "" })
            }
            Some(_) => ".".into(),
            None => "-".into(),
        };
        let cells: Vec<_> = moment.readings.iter().enumerate().map(cell).collect();
        lines.push(match moment.ticks {
            _ if hidden.contains(&at) => format!("…{}", "\t".repeat(cells.len())),
            None => format!("start\t{}", cells.join("\t")),
            Some((first, last)) if first == last => format!("{first}\t{}", cells.join("\t")),
            Some((first, last)) => format!("{first}-{last}\t{}", cells.join("\t")),
        });
    }
    let mut writer = TabWriter::new(Vec::new()).minwidth(0);
    _ = writer.write_all(lines.join("\n").as_bytes());
    let aligned = String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned();
    let mut lines: Vec<_> = aligned.lines().map(|line| line.trim_end().to_owned()).collect();
    let is_marked = moments.iter().flat_map(|moment| &moment.readings).any(|reading| reading.is_deciding);
    lines.extend(is_marked.then(|| "* decides the outcome".into()));
    let steady = Vec::from_iter(timeline.steady.iter().map(|(input, value)| format!("{input} = {}", short(value))));
    lines.extend(
        steady.chunks(STEADY_IN_A_LINE).take(STEADY_LINES).map(|part| format!("throughout: {}", part.join(", "))),
    );
    let untold = steady.len().saturating_sub(STEADY_IN_A_LINE * STEADY_LINES);
    lines.extend((untold > 0).then(|| format!("throughout: {} with one value", count(untold, "more input"))));
    lines.extend(
        (!hidden.is_empty()).then(|| format!("… stands for {}, which `--format json` has", count(hidden.len(), "row"))),
    );
    lines.extend(timeline.loop_start.map(|tick| format!("from tick {tick} on, this repeats forever")));
    lines.join("\n")
}

/// `place` gives the fields for where a signal is declared.
pub(super) fn json(timeline: &Timeline, place: impl Fn(&Signal) -> Json) -> Json {
    let signal = |signal: &Signal| {
        let mut fields = place(signal);
        fields["name"] = signal.variable.to_string().into();
        fields["input"] = signal.is_input.into();
        fields["type"] = match signal.variable.sort() {
            Sort::Bool => "bool",
            Sort::Int | Sort::Real => "number",
            _ => "symbol",
        }
        .into();
        fields
    };
    let row = |Moment { ticks, readings }: &Moment| {
        let values = readings
            .iter()
            .map(|reading| json!(reading.value.as_ref().and_then(|it| Cell::Scalar(it.clone()).readable(""))));
        json!({
            "first_tick": ticks.map(|(first, _)| first), "last_tick": ticks.map(|(_, last)| last),
            "values": values.collect::<Json>(), "varying": (0..readings.len()).filter(|at| readings[*at].wavers).collect::<Json>(),
            "deciding": (0..readings.len()).filter(|at| readings[*at].is_deciding).collect::<Json>(),
        })
    };
    let hidden = MOST_IN_JSON / 2..timeline.moments.len().saturating_sub(MOST_IN_JSON / 2);
    let shown =
        timeline.moments.iter().enumerate().filter(|(at, _)| !hidden.contains(at)).map(|(_, moment)| row(moment));
    json!({
        "signals": timeline.signals.iter().map(signal).collect::<Json>(), "rows": shown.collect::<Json>(),
        "rows_left_out": hidden.len(), "loop_start": timeline.loop_start, "text": table(timeline),
    })
}
