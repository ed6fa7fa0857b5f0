//! A report as JSON, version 1. Fields may be added, but none is removed or changes its meaning.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::narration::{Invariant, proof_invariants, step_text, witness_steps};
use super::{CheckResult, ComponentResult, Ground, Report};
use crate::db::Plan;
use crate::diagnostic::Diagnostic;
use crate::engine::Outcome;
use crate::exec::{Bindings, StepKind, Timeline, Trace, TraceStep};
use crate::ir::{Check, CheckKind, Role};
use crate::kernel::Counterexample;
use crate::kernel::PhaseState;
use crate::phase::{Component, System};
use crate::text::Span;

pub const VERSION: u32 = 1;

#[derive(Clone, Copy)]
struct Writer<'a> {
    plan: &'a Plan,
    path: &'a str,
}

/// A list whose items are made as it is written, since hundreds of traces are large.
struct Items<'a>(usize, Box<dyn Fn(usize) -> Value + 'a>);

impl Serialize for Items<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq((0..self.0).map(&self.1))
    }
}

#[derive(Serialize)]
pub struct File<'a> {
    checks: Items<'a>,
    diagnostics: Items<'a>,
    path: &'a str,
    sccs: Value,
    tick_steps: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unneeded: Option<Value>,
    verdict: &'static str,
}

pub fn file<'a>(report: &'a Report, path: &'a str) -> File<'a> {
    let writer = Writer { plan: &report.plan, path };
    let components = report.plan.system.iter().flat_map(|system| {
        system
            .components
            .iter()
            .zip(report.components.iter())
            .map(move |(component, result)| writer.component(system, component, result))
    });
    File {
        checks: Items(report.checks.len(), Box::new(move |at| writer.check(&report.checks[at]))),
        diagnostics: Items(report.diagnostics.len(), Box::new(move |at| writer.diagnostic(&report.diagnostics[at]))),
        path,
        sccs: components.collect(),
        tick_steps: report.tick_steps.map(|steps| json!({"max": steps.max, "exact": steps.exact})),
        unneeded: None,
        verdict: report.verdict.name(),
    }
}

pub fn grounds(plan: &Plan, path: &str, grounds: &[Ground]) -> Value {
    grounds.iter().map(|ground| Writer { plan, path }.ground(ground)).collect()
}

/// Null unless every requirement has its grounds.
pub fn unneeded(report: &Report, path: &str) -> Value {
    let writer = Writer { plan: &report.plan, path };
    report.unneeded().map_or(Value::Null, |spans| spans.into_iter().map(|span| writer.range(span)).collect())
}

/// The steps of some ticks of an execution, with nothing folded but what is past the limit on length.
pub fn steps_of_ticks(
    plan: &Plan,
    path: &str,
    found: &Counterexample,
    ticks: std::ops::RangeInclusive<usize>,
) -> Value {
    let trace = Trace::of_ticks(&found.program, &found.witness, &ticks);
    let steps = trace.steps.iter().filter(|step| step.tick.is_some_and(|tick| ticks.contains(&tick)));
    let shown = steps.skip_while(|step| step.kind != StepKind::Edge(Role::TickStart));
    shown.map(|step| Writer { plan, path }.step(step)).collect()
}

pub fn steps(plan: &Plan, path: &str, steps: &[TraceStep]) -> Value {
    steps.iter().map(|step| Writer { plan, path }.step(step)).collect()
}

fn joined(mut first: Value, second: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut first, second) {
        fields.extend(more);
    }
    first
}

fn object(bindings: &Bindings) -> Value {
    bindings.iter().map(|(name, value)| (name.clone(), Value::from(&**value))).collect::<Map<_, _>>().into()
}

impl Writer<'_> {
    fn start(&self, span: Span) -> Value {
        let (line, column) = self.plan.sources.line_and_column(span.start);
        let mut start = json!({"line": line, "column": column});
        if !self.plan.sources.is_own(span) {
            start["file"] = self.plan.sources.file_at(span.start).path_beside(self.path).into();
        }
        start
    }

    fn range(&self, span: Span) -> Value {
        let (line, column) = self.plan.sources.line_and_column(span.end);
        joined(self.start(span), json!({"end_line": line, "end_column": column}))
    }

    fn diagnostic(&self, diagnostic: &Diagnostic) -> Value {
        let places = |places: &[(Span, String)]| {
            places.iter().map(|(span, text)| joined(self.start(*span), json!({"message": text}))).collect::<Value>()
        };
        let mut fields = json!({
            "code": diagnostic.code.name(), "severity": diagnostic.severity.name(), "message": diagnostic.message,
            "label": diagnostic.label, "help": diagnostic.help, "notes": diagnostic.notes,
            "related": places(&diagnostic.related), "steps": places(&diagnostic.steps),
        });
        if let Value::Object(fields) = &mut fields {
            fields.retain(|_, value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty()));
        }
        joined(self.range(diagnostic.span), fields)
    }

    fn ground(&self, ground: &Ground) -> Value {
        let doubt = if ground.is_in_doubt { json!({"in_doubt": true}) } else { json!({}) };
        joined(joined(self.range(ground.span), json!({"kind": ground.kind.name()})), doubt)
    }

    fn check(&self, result: &CheckResult) -> Value {
        let fields = joined(
            self.range(result.span),
            json!({"kind": result.check.kind.name(), "status": result.status().name(), "trace": []}),
        );
        let mut fields = joined(fields, self.evidence(result.outcome.as_ref()));
        if let Some(claim) = self.plan.claim(&result.check).filter(|claim| claim.name.is_some()) {
            fields = joined(fields, json!({"name": claim.name, "description": claim.description}));
        }
        if !result.rests_on.is_empty() {
            let place = |assumed: &super::Assumed| joined(self.range(assumed.span), json!({"kind": "check"}));
            fields["rests_on"] = result.rests_on.iter().map(place).collect();
        }
        if let Some(grounds) = &result.grounds {
            fields["rests_on"] = grounds.iter().map(|ground| self.ground(ground)).collect();
        }
        if result.is_vacuous {
            fields["vacuous"] = true.into();
        }
        if let (CheckKind::Cover, Some(Outcome::Violated(_))) = (result.check.kind, &result.outcome) {
            fields["witness"] = std::mem::replace(&mut fields["trace"], json!([]));
        }
        if let Some((name, span)) = self.plan.instance(&result.check.site) {
            let line = self.plan.sources.line_and_column(self.plan.sources.anchor(span).start).0;
            fields = joined(fields, json!({"instance": name.to_string(), "instance_line": line}));
        }
        fields
    }

    fn evidence(&self, outcome: Option<&Outcome>) -> Value {
        match outcome {
            None => json!({}),
            Some(Outcome::Unknown(doubt)) => {
                json!({"reason": doubt.to_string(), "safe_ticks": doubt.safe_ticks, "stuck_at": doubt.stuck_at.as_ref().map(object)})
            }
            Some(Outcome::Proved(proof)) => {
                let invariant = |each: Invariant| {
                    let fields = json!({"text": each.condition.to_string(), "between_ticks": each.is_between_ticks});
                    joined(self.start(each.span), fields)
                };
                json!({"method": proof.explanation.method.to_string(), "invariants": proof_invariants(self.plan, proof).into_iter().map(invariant).collect::<Value>()})
            }
            Some(Outcome::Violated(found)) => {
                let (trace, timeline) = (&found.trace, found.timeline.get().and_then(Option::as_ref));
                Value::from_iter([
                    ("trace", trace.steps.iter().map(|step| self.step(step)).collect()),
                    ("inputs", object(&trace.inputs)),
                    ("values", object(&trace.values)),
                    ("stack", trace.stack.iter().map(|site| self.start(self.plan.span(site))).collect()),
                    ("loop_start", trace.loop_start.into()),
                    ("timeline", timeline.map_or(Value::Null, |it| self.timeline(it, found.check()))),
                ])
            }
        }
    }

    fn timeline(&self, timeline: &Timeline, check: &Check) -> Value {
        let states = self.plan.system.iter().flat_map(|system| system.variables.iter());
        super::timeline_text::json(timeline, |signal| {
            let declared = states.clone().find(|state| state.variable == signal.variable);
            self.start(declared.map_or_else(|| self.plan.span(&check.site), |state| self.plan.at(state.place)))
        })
    }

    fn step(&self, step: &TraceStep) -> Value {
        let text = step_text(self.plan, step);
        let fields = json!({
            "kind": step.kind.name(), "text": text, "depth": step.depth, "tick": step.tick, "phase": step.phase.as_deref(),
            "changes": object(&step.changes),
        });
        joined(self.start(self.plan.span(&step.site)), fields)
    }

    fn component(&self, system: &System, component: &Component, result: &ComponentResult) -> Value {
        let (name, certificate) = (|at: usize| &*system.phases[component.phases[at]].name, result.certificate.as_ref());
        let state = |state: &PhaseState| {
            let values = component
                .problem
                .variables
                .iter()
                .zip(&state.values)
                .map(|((variable, _), value)| (variable.to_string(), value.to_string()));
            json!({"phase": name(state.phase), "values": object(&values.collect())})
        };
        let witness = certificate.and_then(|certificate| certificate.witness.as_ref()).map(|path| {
            let step = |(span, text): (Span, String)| joined(self.start(span), json!({"text": text}));
            let first = path.states.first().map_or(0, |state| state.phase);
            let fields = json!({
                "loop_start": path.loop_start,
                "states": path.states.iter().map(state).collect::<Value>(),
                "steps": witness_steps(self.plan, system, component, path).into_iter().map(step).collect::<Value>(),
            });
            joined(self.start(self.plan.at(system.phases[component.phases[first]].place)), fields)
        });
        let fields = json!({
            "phases": (0..component.phases.len()).map(name).collect::<Value>(),
            "relevant": component.relevant.iter().map(|variable| system.variables[*variable].variable.to_string()).collect::<Value>(),
            "bound": component.bound.as_ref().map(ToString::to_string),
            "limit": component.problem.limit,
            "c2star": certificate.map_or("unknown", |certificate| certificate.c2star.name()),
            "first_unsat_depth": certificate.and_then(|certificate| certificate.first_unsat_depth),
            "refined": result.refined_name(),
            "witness": witness,
        });
        joined(
            joined(self.start(self.plan.component_span(system, component)), fields),
            self.evidence(result.refined.as_ref()),
        )
    }
}
