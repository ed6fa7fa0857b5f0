//! Random systems in which nothing fails, with every execution, for the tests of tables and of exported code.

use std::collections::BTreeSet;

use super::background::Background;
use super::case::Listing;
use super::choices::Choices;
use super::statement::Statement;
use super::systems::Shape;

/// By column. `None` leaves a value open.
pub type Row = Vec<Option<String>>;

pub struct Sample {
    pub source: String,
    pub columns: Vec<String>,
    /// A node that chooses can run twice in a tick, so one value in a row does not give all its choices.
    pub repeats_a_choice: bool,
    /// One of those has an update, so `|` does not give them either.
    pub repeats_a_plant: bool,
    /// The value in each column, for each state between ticks.
    pub points: Vec<Vec<String>>,
    starts: BTreeSet<usize>,
    successors: Vec<Vec<usize>>,
}

fn chooses(block: &[Statement]) -> bool {
    block.iter().any(|statement| match statement {
        Statement::If(guard, then, otherwise) => guard.is_none() || chooses(then) || chooses(otherwise),
        other => matches!(other, Statement::Havoc(_) | Statement::Assume(_)),
    })
}

impl Sample {
    pub fn random(choices: &mut Choices, has_constants: bool) -> Option<Sample> {
        let mut listing = Listing::default();
        let background =
            if has_constants { Background::for_system(choices, &mut listing) } else { Background::empty() };
        let counter = choices.chance(25).then(|| choices.pick(&[7, 20]));
        let shape = Shape { counter, has_cycles: choices.chance(25), looking_back: &["old", "prev"] };
        let system = shape.build(choices, &mut listing, background);
        let (ticks, variables) = (system.explore(|_, _| {})?, &system.background.scope.delayed);
        let values =
            |point: &Vec<_>| variables.iter().map(|it| it.read().value(system.context(point)).to_string()).collect();
        let is_repeated = |node: &usize| {
            shape.has_cycles || system.phases.iter().filter(|phase| phase.nodes.contains(node)).count() > 1
        };
        let repeated = (0..system.nodes.len()).filter(is_repeated).map(|node| &system.nodes[node].update[..]);
        let repeated: Vec<_> = repeated.filter(|update| chooses(update)).collect();
        let (points, successors) = (ticks.points.iter().map(values).collect(), ticks.successors.clone());
        let case = ticks.into_case(listing);
        case.is_correct().then(|| Sample {
            source: case.source,
            columns: variables.iter().map(|variable| variable.name.clone()).collect(),
            repeats_a_choice: !repeated.is_empty(),
            repeats_a_plant: repeated.iter().any(|update| !matches!(update, [Statement::Havoc(_)])),
            points,
            starts: (0..system.background.states.len()).collect(),
            successors,
        })
    }

    /// The rows of one execution, which ends early if assumptions leave it no way on.
    pub fn walk(&self, choices: &mut Choices, ticks: usize) -> Vec<Row> {
        let mut point = choices.below(self.starts.len());
        let step = |_| {
            point = choices.pick(Some(&self.successors[point]).filter(|next| !next.is_empty())?);
            Some(self.points[point].iter().cloned().map(Some).collect())
        };
        (0..ticks).map_while(step).collect()
    }

    /// The first tick that no execution reaches in agreement with the rows.
    pub fn first_mismatch(&self, rows: &[Row]) -> Option<usize> {
        let mut possible = self.starts.clone();
        rows.iter().position(|row| {
            let agrees = |point: &usize| {
                row.iter().zip(&self.points[*point]).all(|(cell, value)| cell.as_ref().is_none_or(|cell| cell == value))
            };
            possible = possible.iter().flat_map(|point| &self.successors[*point]).copied().filter(agrees).collect();
            possible.is_empty()
        })
    }

    /// Rows that say nothing are skipped, except for the last.
    pub fn csv(&self, rows: &[Row]) -> String {
        let is_filled = |column: &usize| rows.iter().any(|row| row[*column].is_some());
        let shown: Vec<_> = (0..self.columns.len()).filter(is_filled).collect();
        let mut text = shown.iter().fold("tick".to_owned(), |line, column| line + "," + &self.columns[*column]) + "\n";
        for (tick, row) in rows.iter().enumerate() {
            if tick + 1 == rows.len() || row.iter().any(Option::is_some) {
                let cells = shown.iter().map(|column| row[*column].as_deref().unwrap_or_default());
                text += &(cells.fold(tick.to_string(), |line, cell| line + "," + cell) + "\n");
            }
        }
        text
    }
}
