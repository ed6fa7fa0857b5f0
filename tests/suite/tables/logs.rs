//! Random logs of random systems, against brute force.

use std::ops::Range;

use crate::checking::{list, text};
use crate::random::choices::Choices;
use crate::random::samples::{Row, Sample};
use crate::tools::Folder;

#[derive(Debug, Default)]
struct Tally {
    accepted: usize,
    refused: usize,
    /// Refused later than the spoilt row, which only a search can get right.
    refused_later: usize,
    wrong: Vec<String>,
}

/// Leaves out columns, cells and whole rows.
fn thinned(choices: &mut Choices, mut rows: Vec<Row>) -> Vec<Row> {
    let (percent_columns, percent_cells) = (choices.pick(&[0, 30, 60]), choices.pick(&[0, 0, 30]));
    let is_hidden: Vec<_> = rows[0].iter().map(|_| choices.chance(percent_columns)).collect();
    for row in &mut rows {
        let is_skipped = choices.chance(percent_cells);
        for (cell, is_hidden) in row.iter_mut().zip(&is_hidden) {
            cell.take_if(|_| *is_hidden || is_skipped || choices.chance(percent_cells));
        }
    }
    rows
}

/// Changes one cell, and returns its tick.
fn spoil(choices: &mut Choices, rows: &mut [Row]) -> Option<usize> {
    let (tick, column) = (choices.below(rows.len()), choices.below(rows[0].len()));
    let cell = rows[tick][column].as_mut()?;
    *cell = match cell.parse::<i64>() {
        Ok(number) => ((number + 1 + choices.up_to(1)) % 3).to_string(),
        Err(_) => (cell == "false").to_string(),
    };
    Some(tick)
}

fn judge(folder: &Folder, sample: &Sample, rows: &[Row]) -> Result<Option<usize>, String> {
    folder.write("log.csv", sample.csv(rows));
    let finished = folder.run("run --inputs log.csv --format json --timeout 60 system.phase");
    let run: serde_json::Value = serde_json::from_str(&finished.output).map_err(|_| format!("{finished:?}"))?;
    let expected = sample.first_mismatch(rows);
    let found = (finished.status, run["stop"]["reason"].as_str(), run["stop"]["tick"].as_u64().map(|it| it as usize));
    if found != (i32::from(expected.is_some()), expected.map(|_| "mismatch"), expected) {
        return Err(format!("{}, but brute force says {expected:?}", run["stop"]));
    }
    // What is printed must be an execution too, and one that agrees with the log.
    let merged = list(&run["rows"]).iter().zip(rows).map(|(printed, given)| {
        let cell = |(name, given): (&String, &Option<String>)| match printed["values"].get(name).map(text) {
            Some(value) if given.as_ref().is_some_and(|given| given != value) => Some("another value".to_owned()),
            value => value.map(String::from).or(given.clone()),
        };
        sample.columns.iter().zip(given).map(cell).collect()
    });
    let merged: Vec<Row> = merged.collect();
    if merged.len() != expected.unwrap_or(rows.len()) || sample.first_mismatch(&merged).is_some() {
        return Err(format!("the printed rows are no execution of the log:\n{}", sample.csv(&merged)));
    }
    Ok(expected)
}

fn try_logs(seeds: Range<u64>, has_constants: bool) -> Tally {
    let mut tally = Tally::default();
    for seed in seeds {
        let choices = &mut Choices::seeded(seed);
        let Some(sample) = Sample::random(choices, has_constants) else { continue };
        let folder = Folder::with("system.phase", &sample.source);
        for round in 0..4 {
            let ticks = choices.pick(&[4, 12, 40]);
            let Some(rows) = Some(sample.walk(choices, ticks)).filter(|rows| !rows.is_empty()) else { continue };
            let mut rows = if round == 0 { rows } else { thinned(choices, rows) };
            let spoilt = (round > 1 || choices.chance(30)).then(|| (0..9).find_map(|_| spoil(choices, &mut rows)));
            match judge(&folder, &sample, &rows) {
                Ok(None) => tally.accepted += 1,
                Ok(refused) => {
                    tally.refused += 1;
                    tally.refused_later += usize::from(refused > spoilt.flatten());
                }
                Err(why) => tally.wrong.push(format!("seed {seed}: {why}\n{}\n{}", sample.source, sample.csv(&rows))),
            }
        }
    }
    let shortest = std::mem::take(&mut tally.wrong).into_iter().min_by_key(String::len);
    assert!(shortest.is_none(), "{tally:?}\n{}", shortest.unwrap_or_default());
    println!("{tally:?}");
    tally
}

#[test]
fn logs_are_accepted_or_refused_at_the_right_tick() {
    let tally = try_logs(0..120, false);
    assert!(tally.accepted >= 80 && tally.refused >= 80 && tally.refused_later >= 3, "{tally:?}");
}

#[test]
fn logs_also_settle_unknown_constants() {
    let tally = try_logs(200..260, true);
    assert!(tally.accepted >= 30 && tally.refused >= 30, "{tally:?}");
}

#[test]
#[ignore = "takes minutes"]
fn many_more_logs() {
    try_logs(1000..1600, false);
    try_logs(2000..2400, true);
}
