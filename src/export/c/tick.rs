//! The two functions that the user calls.

use std::ops::Range;

use indexmap::IndexMap;

use super::model::{Group, own_name};
use super::types::{Binding, Code, Type};
use super::writer::{Frame, Function, Writer};
use crate::logic::{Domain, Integer, Name, Value};
use crate::model::typed::{Choice, Item};
use crate::phase::{Initial, Phase, StateVariable};

/// What the header and the harness need to know of the tick.
#[derive(Default)]
pub(super) struct Tick {
    /// For each node that runs, the function that does it: the user's, for the environment.
    pub functions: IndexMap<Name, String>,
    /// Each status for a value outside its domain, by the variable's name in the source.
    pub faults: IndexMap<String, String>,
    /// In the system's order.
    pub phases: Vec<String>,
    pub most_phases: usize,
    /// Whether a tick could enter more than that.
    pub may_overrun: bool,
}

impl Group<'_> {
    /// Where a variable is in the state, or in a copy of it. An index that is given stands in for the member's own.
    pub fn path(&self, node: usize, state: &StateVariable, [member, element]: [Option<&str>; 2]) -> String {
        let Some((own, field)) = own_name(state).map(|own| (own, &self.fields[&own.name])) else {
            return String::new();
        };
        let index = |given: Option<&str>, own: Option<i64>| {
            own.map(|own| format!("[{}]", given.map_or(own.to_string(), String::from))).unwrap_or_default()
        };
        let member = index(member, self.first_index.map(|_| (node - self.members.start) as i64));
        format!(
            "{}{member}.{}{}",
            self.identifier,
            field.identifier,
            index(element, own.index.zip(field.indices).map(|(at, (first, _))| at - first))
        )
    }
}

impl<'a> Writer<'a> {
    pub fn own_name(&self, name: &str) -> String {
        format!(
            "{}_{name}",
            if name.contains(char::is_lowercase) {
                self.names.prefix.clone()
            } else {
                self.names.prefix.to_uppercase()
            }
        )
    }

    /// Does the work once in a loop if there are several positions, and tells it the index.
    fn repeated(&mut self, index: &str, positions: Range<i64>, work: impl FnOnce(&mut Self, &str)) {
        if positions.end - positions.start == 1 {
            return work(self, &positions.start.to_string());
        }
        self.function
            .line(format!("for (int32_t {index} = {}; {index} < {}; {index}++) {{", positions.start, positions.end));
        work(self, index);
        self.function.line("}");
    }

    /// The lines for each variable of some members. Those that are alike share a loop.
    fn for_variables(
        &mut self,
        group: &Group,
        (node, member): (usize, &str),
        lines: &mut dyn FnMut(&mut Self, &StateVariable, &str) -> Vec<String>,
    ) {
        let states = self.model.system.nodes[node]
            .variables
            .iter()
            .map(|at| &self.model.system.variables[*at])
            .collect::<Vec<_>>();
        let is_alike = |one: &&StateVariable, other: &&StateVariable| {
            (one.place, &one.domain, &one.initial) == (other.place, &other.domain, &other.initial)
        };
        for alike in states.chunk_by(is_alike) {
            let first =
                own_name(alike[0]).and_then(|own| Some(own.index? - group.fields[&own.name].indices?.0)).unwrap_or(0);
            let element = if alike.len() > 1 { "j".to_owned() } else { first.to_string() };
            let lines = lines(self, alike[0], &group.path(node, alike[0], [Some(member), Some(&element)]));
            if !lines.is_empty() {
                self.repeated("j", first..first + alike.len() as i64, |this, _| {
                    lines.into_iter().for_each(|line| this.function.line(line))
                });
            }
        }
    }

    /// Runs of consecutive members that differ only in their index.
    fn alike<'n>(&self, nodes: &'n [usize]) -> Vec<&'n [usize]> {
        let system = self.model.system;
        let shape = |node: usize| {
            system.nodes[node]
                .variables
                .iter()
                .map(|at| &system.variables[*at])
                .map(|it| (own_name(it), &it.domain, &it.initial))
        };
        let is_alike = |one: &usize, next: &usize| {
            let [first, second] = [one, next].map(|at| &system.nodes[*at]);
            one + 1 == *next
                && (&first.name.name, &first.period) == (&second.name.name, &second.period)
                && shape(*one).eq(shape(*next))
        };
        nodes.chunk_by(is_alike).collect()
    }

    fn for_members(&mut self, nodes: &[usize], work: impl FnOnce(&mut Self, &'a Group<'a>, &str)) {
        let group = self.model.group(&self.model.system.nodes[nodes[0]].name.name);
        let first = (nodes[0] - group.members.start) as i64;
        self.repeated("i", first..first + nodes.len() as i64, |this, member| work(this, group, member));
    }

    /// Copies what `prev` reads to one of the earlier states, from the one after it.
    fn remember(&mut self, back: usize, from: &str) {
        for nodes in self.alike(&Vec::from_iter(0..self.model.system.nodes.len())) {
            let name = &self.model.system.nodes[nodes[0]].name.name;
            if self.remembered.iter().any(|((node, _), most)| node == name && *most > back) {
                self.for_members(nodes, |this, group, member| {
                    this.for_variables(group, (nodes[0], member), &mut |this, state, path| {
                        let most =
                            own_name(state).and_then(|own| this.remembered.get(&(name.clone(), own.name.clone())));
                        most.filter(|most| **most > back)
                            .map(|_| format!("state->prev[{back}].{path} = {from}{path};"))
                            .into_iter()
                            .collect()
                    });
                });
            }
        }
    }

    pub fn longest_memory(&self) -> usize {
        self.remembered.values().copied().max().unwrap_or(0)
    }

    pub fn init(&mut self) -> String {
        self.function = Function::new(&self.names, &self.state_type);
        let all = self.model.groups.values().flat_map(|group| group.members.clone()).collect::<Vec<_>>();
        for nodes in
            self.alike(&all).into_iter().filter(|nodes| !self.model.system.nodes[nodes[0]].variables.is_empty())
        {
            self.for_members(nodes, |this, group, member| {
                this.for_variables(group, (nodes[0], member), &mut |this, state, path| {
                    let stated = if let Initial::Value(value) = &state.initial { Some(value.as_value()) } else { None };
                    if stated == Some(None) && !group.is_environment {
                        this.refuse(
                            state.place,
                            "the first value of this variable is not known",
                            "give a value to each constant in it",
                        );
                    }
                    let value = stated.flatten().cloned().or_else(|| state.domain.plainest());
                    let of_type = own_name(state).and_then(|own| group.fields[&own.name].of_type.clone());
                    if let (Some(Value::Int(number)), Some(Type::Integer(width))) = (&value, of_type)
                        && !width.holds(std::slice::from_ref(number))
                    {
                        this.unsupported(state.place, "a first value of more than 64 bits");
                    }
                    value
                        .map(|value| format!("state->{path} = {};", this.literal(&value, state.place).text))
                        .into_iter()
                        .collect()
                });
            });
        }
        (0..self.longest_memory()).for_each(|back| self.remember(back, "state->"));
        self.periods.clone().keys().for_each(|period| self.function.line(format!("state->clock.modulo_{period} = 0;")));
        self.function.line("state->phase_count = 0;");
        self.function.text(&[format!("void {}({} *state)", self.own_name("init"), self.state_type)], &[], &[])
    }

    /// That a value of the environment is outside its domain. None if its type has no such value.
    fn is_outside(&mut self, state: &StateVariable, value: &Code) -> Option<Code> {
        let mut compared = |symbol: &str, bound: &Value| {
            let is_possible = match (&value.of_type, bound) {
                (Type::Integer(width), Value::Int(number)) => {
                    let [low, high] = width.ends();
                    (symbol == "==" || *number != if symbol == ">=" { low } else { high })
                        && width.holds(std::slice::from_ref(number))
                }
                _ => true,
            };
            is_possible
                .then(|| value.binary(symbol, Binding::Comparison, &self.literal(bound, state.place), Type::Bool))
        };
        let (parts, symbol, binding) = match (&state.domain, &value.of_type) {
            (Domain::Range(low, high), _) => (vec![compared(">=", low), compared("<=", high)], "&&", Binding::And),
            (Domain::Set(values), _) => (values.iter().map(|each| compared("==", each)).collect(), "||", Binding::Or),
            (_, Type::Enum(sort)) => {
                return Some(Code::primary(format!("(uint32_t){} >= {}", value.text, sort.members.len()), Type::Bool));
            }
            _ => return None,
        };
        Some(parts.into_iter().flatten().reduce(|all, next| all.binary(symbol, binding, &next, Type::Bool))?.negated())
    }

    fn run(&mut self, nodes: &[usize], tick: &mut Tick) {
        let node = &self.model.system.nodes[nodes[0]];
        let due = node
            .period
            .as_ref()
            .filter(|period| **period > Integer::ONE)
            .map(|period| self.clock_modulo(period, node.place));
        due.iter().for_each(|due| self.function.line(format!("if ({} == 0) {{", due.text)));
        self.for_members(nodes, |this, group, member| {
            let (function, index) = (
                &tick.functions[&node.name.name],
                Code { value: member.parse().ok(), ..Code::primary(member, Type::Bool) },
            );
            let index = group.first_index.map(|first| format!(", {}", index.counted_from(-first))).unwrap_or_default();
            if !group.is_environment {
                return this.function.line(format!("{function}(state{index});"));
            }
            let own = format!(
                "&state->{}{}, ",
                group.identifier,
                group.first_index.map(|_| format!("[{member}]")).unwrap_or_default()
            );
            this.function
                .line(format!("{function}({}state{index}, context);", if group.fields.is_empty() { "" } else { &own }));
            this.for_variables(group, (nodes[0], member), &mut |this, state, path| {
                let Some((own, field)) = own_name(state).map(|own| (own, &group.fields[&own.name])) else {
                    return Vec::new();
                };
                let value = Code::primary(format!("state->{path}"), field.of_type.clone().unwrap_or(Type::Bool));
                let Some(test) = this.is_outside(state, &value) else { return Vec::new() };
                let fault = tick.faults.entry(format!("{}.{}", node.name.name, own.name));
                let status = fault.or_insert_with_key(|name| this.names.constant(&format!("OUTSIDE_{name}")));
                vec![format!("if ({}) {{", test.text), format!("return {status};"), "}".into()]
            });
        });
        due.iter().for_each(|_| self.function.line("}"));
    }

    /// Exactly one transition is enabled, so the last needs no test.
    fn transitions(&mut self, phase: &Phase, tick: &Tick) {
        let Some(declaration) = self.model.declarations.get(&phase.place.declaration) else { return };
        let Item::Phase(typed) = &declaration.item else { return };
        self.function.frame = Frame { locals: &declaration.locals, meanings: Default::default() };
        let count =
            typed.transitions.iter().position(|it| it.guard.is_none()).map_or(typed.transitions.len(), |last| last + 1);
        for (at, (stated, lowered)) in typed.transitions.iter().zip(&phase.transitions).take(count).enumerate() {
            match (&stated.guard, if at == 0 { "if" } else { "} else if" }) {
                (Some(Choice { expression: None, place }), _) => {
                    drop(self.refuse(*place, "a controller cannot choose a transition", "let an input decide"))
                }
                _ if count == 1 => {}
                _ if at + 1 == count => self.function.line("} else {"),
                (Some(Choice { expression: Some(guard), .. }), opening) => {
                    let guard = self.expression(guard);
                    self.function.line(format!("{opening} ({}) {{", guard.text));
                }
                (None, _) => {}
            }
            self.comments(stated.place).into_iter().for_each(|comment| self.function.line(comment));
            self.function.line(format!(
                "phase = {};",
                lowered.target.map_or(self.own_name("END"), |at| tick.phases[at].clone())
            ));
        }
        if count > 1 {
            self.function.line("}");
        }
    }

    pub fn tick(&mut self) -> (Tick, String) {
        let (system, options) = (self.model.system, self.model.options);
        let longest = options.most_phases.or(system.components.is_empty().then_some(system.phases.len()));
        let known = longest.filter(|most| {
            *most <= system.options.max_phase_steps && (options.is_verified || system.components.is_empty())
        });
        let phases = system.phases.iter().map(|phase| self.names.constant(&format!("PHASE_{}", phase.name))).collect();
        let mut tick = Tick {
            phases,
            most_phases: known.unwrap_or(system.options.max_phase_steps).max(1),
            may_overrun: known.is_none(),
            ..Tick::default()
        };
        let runs = |group: &Group| {
            system.phases.iter().flat_map(|phase| &phase.schedule).any(|node| group.members.contains(node))
        };
        for (name, group) in self.model.groups.iter().filter(|(_, group)| runs(group)) {
            let function = match group.body.update.as_ref().filter(|_| !group.is_environment) {
                Some(body) => self.update(group, body),
                None => self.names.outer(&format!("read_{name}")),
            };
            tick.functions.insert(name.clone(), function);
        }
        self.function = Function::new(&self.names, &self.state_type);
        self.function.names = self.names.scope(&["state", "self", "old", "context", "phase", "i", "j"]);
        let (end, most) = (self.own_name("END"), self.own_name("MOST_PHASES"));
        let mut lines = vec!["state->phase_count = 0;".into(), format!("while (phase != {end}) {{")];
        let overrun = [
            format!("if (state->phase_count == {most}) {{"),
            format!("return {};", self.own_name("TOO_MANY_PHASES")),
            "}".into(),
        ];
        lines.extend(overrun.into_iter().filter(|_| tick.may_overrun));
        lines.extend(
            ["state->phases[state->phase_count] = phase;", "state->phase_count++;", "switch (phase) {"]
                .map(String::from),
        );
        lines.into_iter().for_each(|line| self.function.line(line));
        let mut order = Vec::from_iter(0..system.phases.len());
        order.sort_by_key(|at| self.model.plan.at(system.phases[*at].place));
        for (count, at) in order.into_iter().enumerate() {
            self.comments(system.phases[at].place).into_iter().for_each(|comment| self.function.line(comment));
            self.function.line(format!(
                "case {}:{} {{",
                tick.phases[at],
                if count + 1 == system.phases.len() { " default:" } else { "" }
            ));
            self.alike(&system.phases[at].schedule).into_iter().for_each(|nodes| self.run(nodes, &mut tick));
            self.transitions(&system.phases[at], &tick);
            ["break;", "}"].into_iter().for_each(|line| self.function.line(line));
        }
        ["}", "}"].into_iter().for_each(|line| self.function.line(line));
        for (period, of_type) in self.periods.clone() {
            let (counter, type_name) = (format!("state->clock.modulo_{period}"), self.type_name(&of_type));
            self.function.line(format!("{counter} = ({type_name})(({counter} + 1) % {period});"));
        }
        self.function.line(format!("return {};", self.own_name("OK")));
        // Only now is it known what `prev` reads.
        let rest = std::mem::take(&mut self.function.lines);
        for back in (0..self.longest_memory()).rev() {
            self.remember(
                back,
                &back.checked_sub(1).map_or("state->".into(), |newer| format!("state->prev[{newer}].")),
            );
        }
        self.function.lines.extend(rest);
        let head =
            format!("{} {}({} *state, void *context)", self.own_name("status"), self.own_name("tick"), self.state_type);
        let first = format!("{} phase = {};", self.own_name("phase"), tick.phases[system.initial]);
        let text = self.function.text(&[head], &[first], &["context".into()]);
        (tick, text)
    }
}
