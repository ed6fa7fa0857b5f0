//! The bare shape of a graph: order, reachability and cycles.

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Edge, Location};

/// Edge indices by location.
pub struct Shape {
    pub outgoing: Vec<Vec<usize>>,
    pub incoming: Vec<Vec<usize>>,
    ends: Vec<(Location, Location)>,
}

/// Every infinite path visits the head of some cycle again and again without leaving its members.
#[derive(Clone, Debug)]
pub struct Cycle {
    pub head: Location,
    pub members: FxHashSet<Location>,
}

impl Shape {
    pub fn new(location_count: usize, ends: impl IntoIterator<Item = (Location, Location)>) -> Shape {
        let empty = vec![Vec::new(); location_count];
        let mut shape = Shape { outgoing: empty.clone(), incoming: empty, ends: ends.into_iter().collect() };
        for (index, (from, to)) in shape.ends.iter().enumerate() {
            shape.outgoing[*from].push(index);
            shape.incoming[*to].push(index);
        }
        shape
    }

    pub fn of(location_count: usize, edges: &[Edge]) -> Shape {
        Shape::new(location_count, edges.iter().map(|edge| (edge.from, edge.to)))
    }

    /// The reachable locations in reverse postorder, and for each location whether a back edge ends there.
    pub fn order(&self, roots: impl IntoIterator<Item = Location>) -> (Vec<Location>, Vec<bool>) {
        let count = self.outgoing.len();
        let (mut seen, mut open, mut heads) = (vec![false; count], vec![false; count], vec![false; count]);
        let mut order = Vec::new();
        for root in roots {
            let mut stack = if seen[root] { Vec::new() } else { vec![(root, 0)] };
            while let Some((location, done)) = stack.pop() {
                (seen[location], open[location]) = (true, true);
                // Last edges first, so that a loop's body comes before what follows the loop.
                let Some(edge) = self.outgoing[location].iter().rev().nth(done) else {
                    open[location] = false;
                    order.push(location);
                    continue;
                };
                stack.push((location, done + 1));
                let next = self.ends[*edge].1;
                heads[next] |= open[next];
                stack.extend((!seen[next]).then_some((next, 0)));
            }
        }
        order.reverse();
        (order, heads)
    }

    /// The locations that `roots` reach along the edges that `usable` accepts.
    pub fn forward(&self, roots: impl IntoIterator<Item = Location>, usable: impl Fn(usize) -> bool) -> Vec<bool> {
        self.spread(roots, &self.outgoing, |edge| usable(edge).then_some(self.ends[edge].1))
    }

    /// The locations that reach `goals`.
    pub fn backward(&self, goals: impl IntoIterator<Item = Location>) -> Vec<bool> {
        self.spread(goals, &self.incoming, |edge| Some(self.ends[edge].0))
    }

    fn spread(
        &self,
        starts: impl IntoIterator<Item = Location>,
        edges: &[Vec<usize>],
        across: impl Fn(usize) -> Option<Location>,
    ) -> Vec<bool> {
        let mut reached = vec![false; edges.len()];
        let mut pending: Vec<_> = starts.into_iter().collect();
        while let Some(location) = pending.pop() {
            if !std::mem::replace(&mut reached[location], true) {
                pending.extend(edges[location].iter().filter_map(|edge| across(*edge)));
            }
        }
        reached
    }

    /// The strongly connected parts among `locations` that have a cycle.
    pub fn components(&self, locations: &[Location]) -> Vec<Vec<Location>> {
        let mut graph = DiGraphMap::<Location, (), FxBuildHasher>::default();
        locations.iter().for_each(|location| _ = graph.add_node(*location));
        for (from, to) in locations.iter().flat_map(|location| &self.outgoing[*location]).map(|edge| self.ends[*edge]) {
            if graph.contains_node(to) {
                graph.add_edge(from, to, ());
            }
        }
        let mut components = kosaraju_scc(&graph);
        components.retain(|members| members.len() > 1 || graph.contains_edge(members[0], members[0]));
        components
    }

    /// Whether each edge among `locations` leads to a later one.
    fn only_goes_forward(&self, locations: &[Location]) -> bool {
        let mut is_passed = vec![false; self.outgoing.len()];
        locations.iter().all(|location| {
            is_passed[*location] = true;
            self.outgoing[*location].iter().all(|edge| !is_passed[self.ends[*edge].1])
        })
    }

    /// Nested cycles among `locations`, outermost first. The member with the least `priority` is the head;
    /// parts in which none has one are left out.
    pub fn cycles<P: Ord>(&self, locations: &[Location], priority: impl Fn(Location) -> Option<P>) -> Vec<Cycle> {
        // Most graphs have no cycle, and their order shows that much faster than a search does.
        let mut pending = if self.only_goes_forward(locations) { Vec::new() } else { self.components(locations) };
        let mut cycles = Vec::new();
        while let Some(mut members) = pending.pop() {
            let Some((_, head)) = members.iter().filter_map(|member| Some((priority(*member)?, *member))).min() else {
                continue;
            };
            cycles.push(Cycle { head, members: members.iter().copied().collect() });
            members.retain(|member| *member != head);
            pending.extend(self.components(&members));
        }
        cycles
    }
}
