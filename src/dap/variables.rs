//! Values as the tree that a debugger shows.

use serde_json::{Value, json};

use super::snapshot::{Snapshot, Values};
use crate::exec::{Datum, World};
use crate::logic::Sort;
use crate::text::excerpt;

/// Nothing in the execution depends on such a value.
const ARBITRARY: &str = "(any)";
const MOST_CELLS: usize = 1_000;

#[derive(Clone)]
pub enum Entry {
    Value(Datum, Sort),
    Group(Vec<(String, Entry)>),
}

/// What the client can expand. A reference is a position from one, and lasts until the debugger moves.
#[derive(Default)]
pub struct References(Vec<Entry>);

fn entry((variable, datum): (&crate::logic::Variable, &Datum)) -> (String, Entry) {
    (variable.to_string(), Entry::Value(datum.clone(), variable.sort().clone()))
}

fn by_node(globals: &Values) -> Vec<(String, Entry)> {
    let mut nodes = indexmap::IndexMap::<String, Vec<_>>::new();
    for (path, value) in globals.iter().map(entry) {
        let (node, name) = path.split_once('.').unwrap_or(("", &path));
        nodes.entry(node.to_owned()).or_default().push((name.to_owned(), value));
    }
    nodes.into_iter().map(|(node, variables)| (node, Entry::Group(variables))).collect()
}

/// The variables of a node, or the members of a family of nodes.
pub fn node(globals: &Values, name: &str) -> Option<Entry> {
    let mut meant = by_node(globals);
    meant.retain(|(own, _)| own.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('[')));
    match &meant[..] {
        [] => None,
        [(own, only)] if own == name => Some(only.clone()),
        _ => Some(Entry::Group(meant)),
    }
}

impl Entry {
    pub fn text(&self, world: &World) -> String {
        match self {
            Entry::Value(datum, _) => world.describe(datum).unwrap_or(ARBITRARY.into()),
            Entry::Group(members) => {
                let members = members.iter().map(|(name, member)| format!("{name} = {}", member.text(world)));
                excerpt(&members.collect::<Vec<_>>().join(", "))
            }
        }
    }

    fn members(&self, world: &World) -> Vec<(String, Entry)> {
        match self {
            Entry::Group(members) => members.clone(),
            Entry::Value(datum, Sort::Map(map)) => {
                let cells = world.cells(datum).into_iter().take(MOST_CELLS);
                cells.map(|(index, cell)| (format!("[{index}]"), Entry::Value(cell, map.cell.clone()))).collect()
            }
            Entry::Value(..) => Vec::new(),
        }
    }
}

impl References {
    /// Zero for what has no parts.
    pub fn add(&mut self, entry: Entry) -> usize {
        if matches!(&entry, Entry::Value(_, sort) if sort.as_map().is_none()) {
            return 0;
        }
        self.0.push(entry);
        self.0.len()
    }

    pub fn scopes(&mut self, snapshot: &Snapshot, locals: &Values, has_nodes: bool) -> Vec<Value> {
        let flat = |values: &Values| Entry::Group(values.iter().map(entry).collect());
        let globals = if has_nodes {
            ("Nodes", Entry::Group(by_node(&snapshot.globals)))
        } else {
            ("Globals", flat(&snapshot.globals))
        };
        let scopes = [("Locals", flat(locals)), globals].into_iter();
        let filled = scopes.filter(|(_, scope)| !matches!(scope, Entry::Group(members) if members.is_empty()));
        filled
            .map(|(name, scope)| json!({"name": name, "variablesReference": self.add(scope), "expensive": false}))
            .collect()
    }

    pub fn variables(&mut self, reference: usize, world: &World) -> Option<Vec<Value>> {
        let members = self.0.get(reference.checked_sub(1)?)?.members(world);
        let describe = |(name, member): (String, Entry)| {
            let kind = if let Entry::Value(_, sort) = &member { sort.to_string() } else { "node".to_owned() };
            json!({"name": name, "value": member.text(world), "type": kind, "variablesReference": self.add(member)})
        };
        Some(members.into_iter().map(describe).collect())
    }
}
