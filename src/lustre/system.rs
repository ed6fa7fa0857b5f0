//! Makes a system of a model: one node whose update is a step, and a claim for each property.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::check::Model;
use super::flat::{Flat, Origin, Start};
use super::streams::{Expanded, Expansion};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Action, CheckKind, EXIT, GraphBuilder, INITIAL, Lowered, Owner, Role, Site};
use crate::logic::{Domain, Member, Routine, Sort, Term, Variable, VariableName, fingerprint};
use crate::lower::{Layout, NodeShape};
use crate::model::SourceMap;
use crate::phase::{Claim, Demand, Initial, Node, Parts, Phase, StateVariable, System, Transition};
use crate::text::{DeclarationId, Place, Span};

const WHOLE_FILE: DeclarationId = DeclarationId(1);

#[derive(Default)]
pub struct Translation {
    pub diagnostics: Vec<Diagnostic>,
    /// None if the file has an error.
    pub system: Option<Arc<System>>,
    pub layout: Arc<Layout>,
    pub map: SourceMap,
}

pub fn translate(model: &Model) -> Translation {
    let failed = |diagnostics| Translation { diagnostics, ..Translation::default() };
    let Some(main) = model.main.filter(|_| model.diagnostics.is_empty()) else {
        let none = || vec![Diagnostic::new(Code::InvalidStructure, Span::default(), "the file has no node")];
        return failed(if model.diagnostics.is_empty() { none() } else { model.diagnostics.clone() });
    };
    let mut unchecked = Vec::new();
    match flatten(model, main, &mut unchecked) {
        Ok(flat) => {
            let name = model.nodes[main].name;
            let mut whole = Assembly::new(&flat, Member::single(model.parse.source(name))).finish(name);
            whole.diagnostics.extend(unchecked);
            whole
        }
        Err(error) => failed(vec![*error]),
    }
}

/// The nodes that the main one never calls are expanded too, for their errors.
fn flatten(model: &Model, main: usize, unchecked: &mut Vec<Diagnostic>) -> Expanded<Flat> {
    let whole = Expansion::of(model, main, 0)?;
    let (mut seen, mut spent) = (FxHashSet::from_iter(whole.instances.iter().map(|it| it.node)), 0);
    for (_, node) in
        model.nodes.iter().enumerate().filter(|(at, node)| !seen.contains(at) && !node.properties.is_empty())
    {
        let message =
            format!("the main node never calls `{}`, so its properties are not checked", model.parse.source(node.name));
        unchecked.push(Diagnostic::new(Code::NodeNeverRun, node.name, message).help("mark it `--%MAIN` to check them"));
    }
    for number in (0..model.nodes.len()).rev().filter(|number| !model.nodes[*number].is_uninterpreted) {
        if !seen.contains(&number) {
            let other = Expansion::of(model, number, spent)?;
            seen.extend(other.instances.iter().map(|instance| instance.node));
            spent = other.spent;
        }
    }
    Ok(whole.flat)
}

struct Assembly<'a> {
    flat: &'a Flat,
    node: Member,
    spans: Vec<Span>,
    /// What outlasts a step, by its variable in the flat model.
    states: IndexMap<Variable, StateVariable>,
    /// Memories that are the same as an earlier one.
    merged: FxHashMap<Variable, Variable>,
    /// A memory of a whole stream is a copy, made as the step starts, of that stream's variable.
    copies: Vec<(Variable, Term)>,
    /// The other memories, which change as the step ends.
    kept: Vec<(Variable, Term)>,
}

impl<'a> Assembly<'a> {
    fn new(flat: &'a Flat, node: Member) -> Assembly<'a> {
        let (spans, states, merged, copies, kept) = Default::default();
        let mut assembly = Assembly { flat, node, spans, states, merged, copies, kept };
        for (variable, leaf) in &flat.leaves {
            if matches!(leaf.origin, Origin::Input(_) | Origin::Main) {
                assembly.state(variable);
            }
        }
        // Each of those with an arbitrary first value needs a variable of its own, which the others can share.
        let (free, guarded): (Vec<_>, Vec<_>) = flat.memories.iter().partition(|it| it.start != Start::Unused);
        let (mut holders, mut clocks) = (FxHashMap::<&Term, &Variable>::default(), 0);
        for memory in free.into_iter().chain(guarded) {
            let holder = *holders.entry(&memory.next).or_insert(&memory.variable);
            if *holder != memory.variable && memory.start == Start::Unused {
                assembly.merged.insert(memory.variable.clone(), holder.clone());
                continue;
            }
            let fits = |stream: &Variable| match (&flat.leaves[stream].origin, &memory.start) {
                (Origin::Memory, _) | (_, Start::True) => false,
                (_, Start::Unused) => true,
                (Origin::Input(own), Start::Any(domain)) => own == domain,
                (_, Start::Any(domain)) => matches!(domain, Domain::Whole(_)),
            };
            let stream = memory.next.as_variable().filter(|stream| *holder == memory.variable && fits(stream));
            match &stream {
                Some(stream) => assembly.copies.push((memory.variable.clone(), stream.term())),
                None => assembly.kept.push((memory.variable.clone(), memory.next.clone())),
            }
            let state = assembly.state(stream.as_ref().unwrap_or(&memory.variable));
            match &memory.start {
                Start::True => {
                    state.variable = Variable::new(VariableName::FirstStep(clocks), Sort::Bool);
                    (state.initial, clocks) = (Initial::Value(true.into()), clocks + 1);
                }
                Start::Unused => {}
                Start::Any(domain) => (state.initial, state.first_domain) = (Initial::Any, Some(domain.clone())),
            }
        }
        assembly
    }

    fn place(&mut self, span: Span) -> Place {
        self.spans.push(span);
        Place { declaration: WHOLE_FILE, part: self.spans.len() as u32 - 1 }
    }

    fn state(&mut self, own: &Variable) -> &mut StateVariable {
        if !self.states.contains_key(own) {
            let leaf = &self.flat.leaves[own];
            let name = VariableName::State { node: self.node.clone(), variable: Member::single(leaf.name.clone()) };
            let domain = if let Origin::Input(domain) = &leaf.origin {
                domain.clone()
            } else {
                Domain::Whole(own.sort().clone())
            };
            let (place, initial) =
                (self.place(leaf.span), domain.plainest().map_or(Initial::Any, |it| Initial::Value(it.into())));
            let variable = Variable::new(name, own.sort().clone());
            let state = StateVariable { variable, domain, first_domain: None, initial, node: None, place, end: place };
            self.states.insert(own.clone(), state);
        }
        &mut self.states[own]
    }

    fn variable(&self, own: &Variable) -> Variable {
        let own = self.merged.get(own).unwrap_or(own);
        self.states.get(own).map_or(own, |state| &state.variable).clone()
    }

    fn term(&self, term: &Term) -> Term {
        term.substitute(|own| Some(self.variable(own).term()))
    }

    /// A claim is judged between steps. Written over the streams that are remembered anyway, it is more often inductive.
    fn claims(&mut self) -> Vec<Claim> {
        const LARGEST_UNFOLDED: u32 = 400;
        let flat = self.flat;
        let remembered: FxHashSet<_> = self.copies.iter().map(|(_, stream)| stream.clone()).collect();
        let is_timeless = |term: &Term| term.variables().iter().all(|read| flat.leaves[read].origin != Origin::Memory);
        let mut unfolded = FxHashMap::<&Variable, Term>::default();
        for (variable, value) in flat.equations.iter().flat_map(|(pairs, _)| pairs) {
            if !remembered.contains(&variable.term()) && is_timeless(value) {
                let whole = value.substitute(|read| unfolded.get(read).cloned());
                unfolded.extend((whole.size() <= LARGEST_UNFOLDED).then_some((variable, whole)));
            }
        }
        let first = self.variable(&flat.memories[0].variable).term();
        let claim = |(name, condition, span): &(_, Term, Span)| {
            let condition = condition.substitute(|read| unfolded.get(read).cloned());
            condition.variables().iter().for_each(|read| _ = self.state(read));
            let site = Site { owner: Owner::Claim(fingerprint(name)), index: 0 };
            let (place, condition) = (self.place(*span), first.or(&self.term(&condition)));
            let (demand, name) = (Demand::Always(CheckKind::Requirement), Some(Arc::clone(name)));
            let (premise, description, node, number, memory) = Default::default();
            Claim { site, place, demand, condition, premise, name, description, node, number, memory }
        };
        flat.properties.iter().map(claim).collect()
    }

    fn update(&mut self, place: Place) -> Lowered {
        let (flat, mut graph) = (self.flat, GraphBuilder::new(Routine::Update(self.node.clone()), place));
        let assign = |pairs: &[(Variable, Term)]| {
            Action::Assign(pairs.iter().map(|(to, value)| (self.variable(to), self.term(value))).collect())
        };
        let mut steps = vec![(assign(&self.copies), None)];
        for (input, leaf) in &flat.leaves {
            if let Origin::Input(domain) = &leaf.origin {
                let input = self.variable(input);
                steps.push((Action::Havoc(vec![input.clone()], domain.holds(&input.term())), Some(leaf.span)));
            }
        }
        steps.extend(flat.equations.iter().map(|(pairs, span)| (assign(pairs), Some(*span))));
        steps.extend(
            flat.assertions.iter().map(|(condition, span)| (Action::Assume(self.term(condition)), Some(*span))),
        );
        steps.push((assign(&self.kept), None));
        let mut at = INITIAL;
        for (action, span) in steps.into_iter().filter(|(action, _)| !action.is_skip()) {
            let next = graph.location();
            match span.map(|span| graph.site(self.place(span))) {
                Some(site) => graph.edge(at, next, action, Role::Statement, &site),
                None => graph.hidden(at, next, action),
            }
            at = next;
        }
        graph.hidden(at, EXIT, Action::skip());
        let passing =
            flat.leaves.keys().filter(|own| !self.states.contains_key(*own) && !self.merged.contains_key(*own));
        graph.procedure.locals = passing.cloned().collect();
        Lowered { procedure: graph.procedure.into(), sources: graph.sources }
    }

    fn finish(mut self, main: Span) -> Translation {
        let (place, claims) = (self.place(main), self.claims());
        let (update, name) = (Some(self.update(place)), self.node.clone());
        let shape = NodeShape { name: name.clone(), variables: self.states.into_values().collect() };
        let layout = Arc::new(Layout::new(vec![&shape], vec!["step".into()]));
        let (variables, (reads, own_reads, memory)) = (layout.nodes[0].1.clone().collect(), Default::default());
        let node = Node { name, place, period: None, variables, reads, own_reads, update, memory, is_instance: false };
        let (chained, guarded, star, named, target) = Default::default();
        let transitions = vec![Transition { place, chained, guarded, guard: true.into(), star, named, target }];
        let phase = Phase {
            name: layout.phases[0].clone(),
            place,
            once: false,
            schedule: vec![0],
            transitions,
            indices: Vec::new(),
        };
        let idle = claims.is_empty().then(|| {
            Diagnostic::new(Code::NoProperty, main, format!("`{}` has no property, so nothing is verified", self.node))
                .help("name a Boolean stream in `--%PROPERTY ok;`, or write `check x >= 0;`")
        });
        let (options, axioms, mut map) = <(_, _, SourceMap)>::default();
        map.insert(WHOLE_FILE, 0, self.spans.into());
        let (variables, nodes, phases) = (layout.variables.clone(), vec![node.into()], vec![phase.into()]);
        let system = System::new(Parts { options, variables, nodes, phases, initial: 0, claims, axioms });
        Translation { diagnostics: idle.into_iter().collect(), system: Some(system.into()), layout, map }
    }
}
