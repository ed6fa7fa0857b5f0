//! No input makes an engine lie, so these tests hand the kernel spoilt evidence, each beside the honest kind.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use biodivine_lib_bdd::{Bdd, BddPartialValuation, BddVariable, BddVariableSet};
use indexmap::IndexMap;

use super::{
    Assumed, Clauses, Code, Coding, Counterexample, Cuts, Encoding, Established, Evidence, Explanation, Goal,
    LivenessToSafety, Method, PhasePath, PhaseState, Picks, Proof, Question, Round, Slicer, Unstopped, Weakened,
    certify, confirm, goals, replay_path,
};
use crate::db::Workspace;
use crate::exec::{Abridged, Facts, Leap, Machine, Motion, Silent, Witness, World};
use crate::ir::{Check, INITIAL, Location, Program, Role, Step};
use crate::logic::{Integer, Sort, Symbol, Term, Value, Variable, Version, fingerprint};
use crate::phase::ComponentProblem;
use crate::smt::{Budget, Lease, Pool};
use crate::text::Dialect;

fn solve<T>(work: impl FnOnce(&mut Lease, &Budget) -> T) -> T {
    let (pool, budget) = (Pool::default(), Budget::new(Duration::from_secs(60)));
    pool.resize(1);
    let mut lease = pool.lease(&budget).unwrap();
    work(&mut lease, &budget)
}

fn lowered(source: &str) -> Program {
    let plan = Workspace::plan_of(source, Dialect::Boostan);
    assert!(!plan.is_invalid(), "{source}");
    plan.entries[0].program.clone()
}

fn variable(program: &Program, name: &str) -> Variable {
    program.procedures[0].variables().find(|each| each.name().to_string() == name).unwrap().clone()
}

fn int(number: i32) -> Term {
    Term::integer(number)
}

/// A program with one check.
struct Case {
    question: Question,
    checks: Vec<Check>,
}

impl Case {
    fn new(program: &Program) -> Case {
        let checks: Vec<Check> = program.procedures[0].checks().collect();
        assert_eq!(checks.len(), 1);
        Case { question: Question::new(program, &checks), checks }
    }

    fn of(source: &str) -> Case {
        Case::new(&lowered(source))
    }

    fn variable(&self, name: &str) -> Variable {
        variable(self.question.program(), name)
    }

    fn head(&self) -> Location {
        self.question.unfolded().heads()[0]
    }

    fn invariant(&self, at: Location, lemma: Term, depth: usize) -> Evidence {
        let place = (self.question.unfolded().entry().name.clone(), at);
        let cuts = Cuts { at: vec![at], ..Cuts::default() };
        Evidence::Invariants { cuts, lemmas: IndexMap::from([(place, vec![lemma])]), depth }
    }

    /// Evidence that is sound but too weak gives a proof of no check.
    fn prove(&self, evidence: Evidence) -> Option<Arc<Proof>> {
        let evidence = Arc::new(evidence);
        solve(|lease, budget| self.question.prove(&self.checks, &evidence, Explanation::default(), lease, budget).ok())
    }

    fn accepts(&self, evidence: Evidence) -> bool {
        self.prove(evidence).is_some_and(|proof| !proof.checks().is_empty())
    }
}

#[test]
fn invariants() {
    let case = Case::of("procedure p() { var i: int; i := 0; while (*) { i := i + 2; } assert i != 7; }");
    let accepts = |lemma: Term| case.accepts(case.invariant(case.head(), lemma, 0));
    let (i, foreign) = (case.variable("i").term(), Variable::ghost("path", 1, Sort::Bool).term());
    let even = i.modulo(2).equals(&int(0));
    assert!(accepts(even.clone()));
    assert!(!accepts(int(8).at_most(&i)), "it does not hold at first");
    assert!(!accepts(i.at_most(&int(6))), "the loop does not keep it");
    assert!(!accepts(int(0).at_most(&i)), "it is too weak");
    assert!(!accepts(Term::from(false)));
    assert!(!accepts(even.and(&foreign.or(&foreign.negated()))), "it names a variable of the clauses");
    assert!(!accepts(i), "it is no condition");
    assert!(!case.accepts(case.invariant(INITIAL, Term::from(false), 0)), "nothing is assumed at the start");
}

#[test]
fn established_lemmas() {
    let counting = |step: i32| {
        Case::of(&format!("procedure p() {{ var i: int; i := 0; while (*) {{ i := i + {step}; }} assert i != 7; }}"))
    };
    let (case, other, established) = (counting(2), counting(1), &mut Established::default());
    let mut accepts = |case: &Case, lemmas: &[&Term]| {
        let clauses = Clauses::new(case.question.searched(), Cuts::default());
        let evidence = Arc::new(Evidence::invariants(&clauses, vec![lemmas.iter().copied().cloned().collect()], 0));
        let offer = (&evidence, Explanation::default());
        solve(|lease, budget| case.question.prove_beyond(established, &case.checks, offer, lease, budget))
            .is_ok_and(|proof| !proof.checks().is_empty())
    };
    let i = case.variable("i").term();
    let (even, not_seven) = (i.modulo(2).equals(&int(0)), i.equals(&int(7)).negated());
    assert!(!accepts(&case, &[&not_seven]));
    assert!(!accepts(&case, &[&not_seven]), "a refusal establishes nothing");
    assert!(accepts(&case, &[&even]));
    assert!(!accepts(&case, &[&even, &i.at_most(&int(6))]), "a new lemma is checked");
    assert!(!accepts(&other, &[&even]), "it was established of another program");
    assert!(accepts(&case, &[&even, &not_seven]));
    assert!(!accepts(&case, &[&not_seven]), "it lacks the lemma that it rested on");
}

#[test]
fn summaries() {
    let case = Case::of(
        "procedure p(n: int) returns (r: int) { r := 0; if (n > 0) { call r := p(n - 1); assert r >= 0; r := r + 1; } }",
    );
    let clauses = Clauses::new(case.question.searched(), Cuts::default());
    let accepts = |context: bool, summary: Term| {
        case.accepts(Evidence::invariants(&clauses, vec![vec![Term::from(context)], vec![summary]], 0))
    };
    let result = clauses.predicates[1].variables[1].term();
    assert!(accepts(true, int(0).at_most(&result)));
    assert!(!accepts(true, int(1).at_most(&result)), "the base case breaks it");
    assert!(!accepts(true, Term::from(true)), "it is too weak");
    assert!(!accepts(false, Term::from(false)), "the procedure is called");
}

#[test]
fn induction() {
    let accepts = |second: i32, lemma: bool, depth: usize| {
        let case = Case::of(&format!(
            "procedure p() {{ var a, b: int; a, b := 0, {second}; while (*) {{ assert a != 1; a, b := b, a; }} }}"
        ));
        case.accepts(case.invariant(case.head(), Term::from(lemma), depth))
    };
    assert!(accepts(2, true, 3));
    assert!(!accepts(2, true, 2), "the step needs one more round");
    assert!(!accepts(1, true, 3), "the last round of the base case fails");
    assert!(!accepts(2, false, 1), "the step rests on a false lemma");
}

#[test]
fn unrolling() {
    let accepts = |claim: &str, rounds: usize| {
        let source = format!("procedure p() {{ var i: int; i := 0; while (i < 3) {{ i := i + 1; }} assert {claim}; }}");
        Case::of(&source).accepts(Evidence::unrolled(Some(rounds)))
    };
    assert!(accepts("i == 3", 4));
    assert!(!accepts("i == 3", 3), "the loop has not been left");
    assert!(!accepts("i != 3", 3), "the failure lies beyond the last round");
    assert!(!accepts("i != 3", 4));
}

const CYCLING: &str =
    "procedure p() { var i: int; i := 0; while (*) { i := if i < 2 then i + 1 else 0; } assert i != 3; }";

/// `i` is coded from zero in `bits`, and has one of `values` at a location.
fn states(case: &Case, bits: &[usize], at: Location, values: &[usize]) -> Evidence {
    let all = BddVariableSet::new_anonymous(4);
    let current: Vec<BddVariable> = bits.iter().map(|bit| BddVariable::from_index(*bit)).collect();
    let only = |value: usize| {
        let literals: Vec<(BddVariable, bool)> =
            current.iter().enumerate().map(|(position, bit)| (*bit, (value >> position) & 1 == 1)).collect();
        all.mk_conjunctive_clause(&BddPartialValuation::from_values(&literals))
    };
    let set: Bdd = values.iter().fold(all.mk_false(), |set, value| set.or(&only(*value)));
    let code = Code { coding: Coding::Offset(Integer::ZERO, bits.len()), current };
    let encoding = Encoding { bit_count: 4, variables: IndexMap::from([(case.variable("i"), code)]) };
    Evidence::States(encoding, IndexMap::from([(at, set)]))
}

#[test]
fn sets_of_states() {
    let case = Case::of(CYCLING);
    let accepts = |bits: &[usize], values: &[usize]| case.accepts(states(&case, bits, case.head(), values));
    assert!(accepts(&[0, 2], &[0, 1, 2]));
    assert!(!accepts(&[0, 2], &[]), "it lacks the first state");
    assert!(!accepts(&[0, 2], &[0, 1]), "it is not closed");
    assert!(!accepts(&[0, 2], &[0, 1, 2, 3]), "it has a state that fails");
    assert!(!accepts(&[0], &[0, 1]), "2 has no code");
    assert!(!accepts(&[0, 1], &[0, 1, 2]), "one bit serves twice");
}

#[test]
fn sets_of_states_cannot_narrow_the_start() {
    let case = Case::of(&CYCLING.replace("i != 3", "i != 2"));
    assert!(!case.accepts(states(&case, &[0, 2], INITIAL, &[])));
}

#[test]
fn a_coding_cannot_narrow_an_input() {
    let accepts = |source: &str| {
        let case = Case::of(source);
        case.accepts(states(&case, &[0, 2], case.head(), &[0, 1, 2, 3]))
    };
    assert!(accepts("procedure p() { var i: int; i := 0; while (*) { i := 3; } assert i != 7; }"));
    assert!(!accepts("procedure p() { var i: int; i := 0; while (*) { havoc i; } assert i != 7; }"));
    assert!(!accepts("procedure p(i: int) { while (*) { } assert i != 7; }"));
}

#[test]
fn contradictory_axioms() {
    let accepts = |above: i32| {
        let source = format!("const c: int; axiom 0 < c; axiom c < {above}; procedure p(x: int) {{ assert x > 0; }}");
        Case::of(&source).accepts(Evidence::ContradictoryAxioms)
    };
    assert!(accepts(1));
    assert!(!accepts(2));
}

#[test]
fn a_theorem_carries_over_only_to_slices_of_its_form() {
    let source = "procedure p() { var i, step, noise: int; i, step := 0, 2;
        while (*) { i := i + step; noise := noise + i; } assert i != 7; }";
    let slice_of = |source: &str| {
        let case = Case::of(source);
        Slicer::new(&case.question).unwrap().slices(&case.checks, || true).remove(0)
    };
    let (whole, slice) = (Case::of(source), slice_of(source));
    let (i, step) = (whole.variable("i").term(), whole.variable("step").term());
    let proof_in = |case: &Case| {
        let lemma = i.modulo(2).equals(&int(0)).and(&step.equals(&int(2)));
        case.prove(case.invariant(case.head(), lemma, 0)).unwrap()
    };
    let theorem = slice.theorem(proof_in(&Case::new(slice.program())));
    let carries = |old: &str, new: &str| {
        let edited = source.replace(old, new);
        let proof = slice_of(&edited).carry(&theorem);
        proof.covers(fingerprint(&lowered(&edited)), &Case::of(&edited).checks[0])
    };
    assert!(carries("noise + i", "noise * 3"));
    assert!(carries("step", "stride"));
    assert!(!carries("0, 2", "0, 1"), "the step is odd");
    assert!(!carries("!= 7", "!= 8"), "the check is another");
    assert!(!carries("i + step", "i - step"), "the update is another");
    assert!(!carries("i + step", "i + i"), "two variables became one");
    assert!(!carries("noise := noise + i;", "if (noise > 0) { i := 7; }"), "a branch writes it too");
    assert!(!carries("noise := noise + i;", "while (*) { step := noise; }"), "an inner loop writes the step");
    assert!(slice.carry(&slice.theorem(proof_in(&whole))).checks().is_empty(), "the proof is about another program");
}

#[test]
fn a_form_keeps_the_order_of_what_does_not_commute() {
    let form = |body: &str| {
        let case = Case::of(&format!("procedure p() {{ var a, b: int; a, b := 0, 1; {body} assert a < b; }}"));
        Slicer::new(&case.question).unwrap().slices(&case.checks, || true)[0].form_of(&case.checks[0]).unwrap()
    };
    assert_eq!(form("a := a + 1; b := b + 2;"), form("b := 2 + b; a := 1 + a;"));
    assert_ne!(form("a := b; b := b + 2;"), form("b := b + 2; a := b;"));
    assert_ne!(form("a := a + 1; a := 2 * a;"), form("a := 2 * a; a := a + 1;"));
    assert_ne!(form("assume a > 0; a := a + 1;"), form("a := a + 1; assume a > 0;"));
}

#[test]
fn premises_are_enough_only_by_a_proof_without_the_others() {
    let program = lowered("procedure p(x: int) { var y: int; assume x > 0; assume x < 9; y := x; assert y > 0; }");
    let (all, whole) = (crate::ir::premises(&program), Case::new(&program));
    let is_enough = |positions: &[usize]| {
        let weakened = Weakened::new(&program, positions.iter().map(|at| all[*at].clone()).collect());
        assert!(weakened.safe(whole.prove(Evidence::unrolled(None)).unwrap(), &whole.checks[0]).is_none());
        let proof = Case::new(weakened.program()).prove(Evidence::unrolled(None)).unwrap();
        weakened.safe(proof, &whole.checks[0]).is_some()
    };
    assert!(is_enough(&[0, 2]));
    assert!(!is_enough(&[1, 2]), "the assumption is missing");
    assert!(!is_enough(&[0, 1]), "the assignment is missing");
}

/// Its longest path is `q`, `p`, `q`.
fn component() -> Arc<ComponentProblem> {
    let source = "node N { var on: bool = false; }
        initial phase p { run N; if (N.on) goto q; else terminate; }
        phase q { if (!N.on) goto p; else terminate; }";
    let plan = Workspace::plan_of(source, Dialect::Phase);
    plan.system.as_ref().unwrap().components[0].problem.clone()
}

#[test]
fn c2star_certificates() {
    let problem = component();
    let coded = |values: &[bool]| {
        let coding = Coding::Listed(values.iter().map(|value| Value::Bool(*value)).collect());
        let code = Code { current: (0..coding.width()).map(BddVariable::from_index).collect(), coding };
        Encoding { bit_count: 2, variables: IndexMap::from([(problem.variables[0].0.clone(), code)]) }
    };
    let accepts = |depth: usize, encoding: Option<&Encoding>| {
        solve(|lease, budget| certify(&problem, depth, encoding, lease, budget).is_ok())
    };
    for encoding in [None, Some(coded(&[false, true]))] {
        assert!(accepts(3, encoding.as_ref()));
        assert!(!accepts(2, encoding.as_ref()), "a path is that long");
        assert!(!accepts(problem.limit + 1, encoding.as_ref()), "it is past the limit");
    }
    assert!(!accepts(2, Some(&coded(&[false]))), "the coding hides the path");
}

#[test]
fn c2star_witnesses() {
    let (problem, p, q) = (component(), 0, 1);
    let accepts = |states: &[(usize, bool)], loop_start: Option<usize>| {
        let states = states.iter().map(|(phase, on)| PhaseState { phase: *phase, values: vec![Term::from(*on)] });
        let path = PhasePath { states: states.collect(), loop_start };
        solve(|lease, budget| replay_path(&problem, path, lease, budget).is_ok())
    };
    let longest = [(q, false), (p, false), (q, true)];
    assert!(accepts(&longest, None));
    assert!(!accepts(&longest, Some(0)), "no state repeats");
    assert!(!accepts(&[(p, false)], Some(0)), "a loop needs a transition");
    assert!(!accepts(&[(p, false), (q, false)], None), "the guard is false");
    assert!(!accepts(&[(q, true), (p, false)], None), "`q` writes nothing");
    assert!(!accepts(&[(p, true), (p, true)], None), "there is no such transition");
}

/// The program, its loop, and `n`.
fn looping(first: i32, next: &str) -> (Program, Goal, Term) {
    let program = lowered(&format!("procedure p() {{ var n: int; n := {first}; while (n != 0) {{ n := {next}; }} }}"));
    let (goal, n) = (goals(&program).remove(0), variable(&program, "n").term());
    (program, goal, n)
}

fn unrolled(reduction: &LivenessToSafety) -> Arc<Proof> {
    Case::new(reduction.program()).prove(Evidence::unrolled(Some(10))).unwrap()
}

fn ends(reduction: &LivenessToSafety, proof: Arc<Proof>) -> bool {
    reduction.ends(proof, Method::NoLoopingState).is_some()
}

#[test]
fn rankings() {
    let (program, goal, n) = looping(3, "n - 1");
    let accepts = |ranking: &[Term]| {
        let reduction = goal.ranked(&program, ranking).unwrap();
        ends(&reduction, unrolled(&reduction))
    };
    assert!(accepts(&[int(1), n.clone()]));
    assert!(!accepts(&[int(1)]), "it does not fall");
    assert!(!accepts(&[n.minus(&int(10))]), "it falls below zero");
    assert!(!accepts(&[int(10).minus(&n), n.clone()]), "its first term rises");
    assert!(goal.ranked(&program, &[n.less(&int(1))]).is_none(), "it is no number");
}

#[test]
fn a_proof_of_something_else_ends_no_loop() {
    let ranked = |next: &str| {
        let (program, goal, n) = looping(3, next);
        goal.ranked(&program, &[n]).unwrap()
    };
    let (falling, rising) = (ranked("n - 1"), ranked("n + 1"));
    assert!(ends(&falling, unrolled(&falling)));
    assert!(!ends(&rising, unrolled(&falling)), "it is about another program");

    let (program, goal, n) = looping(3, "n - 1");
    for reduction in [goal.repeated(&program), goal.compared(&program, &[n], |_| Term::from(false))] {
        let proof = unrolled(&reduction);
        assert_eq!(proof.checks().len(), 1);
        assert!(!ends(&reduction, proof), "an endless loop over integers could pass this watch too");
    }
}

/// The shortest path to an error location. A condition that the facts leave open counts as true.
fn failing_path(program: &Program, facts: &Facts) -> Vec<Step> {
    let machine = Machine::new(program);
    let mut pending = VecDeque::from([(machine.start(), Vec::<Step>::new())]);
    loop {
        let (state, path) = pending.pop_front().unwrap();
        for step in machine.outgoing(&state) {
            let (mut next, mut world) = (state.clone(), World { facts: facts.clone(), obligations: Vec::new() });
            if machine.take(&mut next, step, &mut world, &mut Silent) {
                let longer: Vec<Step> = path.iter().copied().chain([step]).collect();
                if program.edge(step).fails() {
                    return longer;
                }
                pending.push_back((next, longer));
            }
        }
    }
}

fn replayed(program: &Program, path: &[Step], facts: Facts) -> Option<Arc<Counterexample>> {
    solve(|lease, budget| confirm(program, Witness { path: path.to_vec(), facts }, lease, budget).ok())
}

fn refuted(program: &Program) -> Option<Arc<Counterexample>> {
    replayed(program, &failing_path(program, &Facts::default()), Facts::default())
}

#[test]
fn witnesses() {
    let program = lowered("const c: int; axiom c >= 0; procedure p(x: int) { assume x > c; assert x > 3; }");
    let input = variable(&program, "x").version(Version::Step(0)).term();
    let constant = Term::apply(Symbol::Constant("c".into()), Vec::new(), Sort::Int);
    let facts = |x: i32, c: i32| -> Facts {
        [(input.clone(), Value::Int(x.into())), (constant.clone(), Value::Int(c.into()))].into_iter().collect()
    };
    let accepts = |path: &[Step], facts: Facts| replayed(&program, path, facts).is_some();
    let path = failing_path(&program, &facts(2, 1));
    let last = path.len() - 1;
    assert!(accepts(&path, facts(2, 1)));
    assert!(!accepts(&path, facts(4, 1)), "the assertion holds");
    assert!(!accepts(&path, facts(1, 1)), "the assumption fails");
    assert!(!accepts(&path, facts(2, -1)), "the axiom fails");
    assert!(!accepts(&[&path[..last - 1], &path[last..]].concat(), facts(1, 1)), "the assumption is skipped");
    assert!(!accepts(&path[..last], facts(2, 1)), "it ends at no error location");
    for (unknown, value) in [(input.plus(&int(1)), Value::Int(Integer::ZERO)), (input.clone(), Value::Bool(true))] {
        let mut spoilt = facts(2, 1);
        spoilt.insert(unknown, value);
        assert!(!accepts(&path, spoilt), "a fact is about no input, or has the wrong sort");
    }
}

#[test]
fn a_witness_needs_a_model_of_its_quantifiers_and_of_every_axiom() {
    let accepts = |source: &str| refuted(&lowered(source)).is_some();
    assert!(accepts("procedure p(x: int) { assert (forall y: int :: y > x); }"));
    assert!(!accepts("procedure p(x: int) { assert (exists y: int :: y > x); }"));
    assert!(accepts("const c: int; axiom c * 2 == 4; procedure p(x: int) { assert x > 0; }"));
    assert!(!accepts("const c: int; axiom c * 2 == 5; procedure p(x: int) { assert x > 0; }"));
}

#[test]
fn only_a_repeated_state_is_a_lasso() {
    let (program, goal, _) = looping(1, "0 - n");
    let lasso = goal.repeated(&program);
    let found = refuted(lasso.program()).unwrap();
    assert!(lasso.never_ends(found.clone()).is_some());

    let (program, goal, _) = looping(3, "n - 1");
    assert!(goal.repeated(&program).never_ends(found).is_none(), "it is about another program");
    let ranked = goal.ranked(&program, &[int(1)]).unwrap();
    assert!(ranked.never_ends(refuted(ranked.program()).unwrap()).is_none(), "it only refutes a ranking");
}

#[test]
fn recurrence_sets() {
    let (program, goal, n) = looping(-1, "n - 1");
    let reduction = goal.compared(&program, std::slice::from_ref(&n), |_| Term::from(true));
    let found = refuted(reduction.program()).unwrap();
    let accepts = |set: Term| {
        let mut round = Round::of(&found).unwrap();
        let mut recurs =
            |picks| solve(|lease, budget| round.recurs(&goal, &set, picks, lease, budget).unwrap().is_some());
        let is_accepted = recurs(Picks::Same);
        assert_eq!(recurs(Picks::Suitable), is_accepted, "the round picks nothing");
        is_accepted
    };
    assert!(accepts(n.less(&int(0))));
    assert!(!accepts(n.less(&int(-1))), "the round does not start in it");
    assert!(!accepts(n.equals(&int(-1))), "the round leaves it");
    assert!(!accepts(n.at_most(&int(0))), "the loop ends at zero");
    assert!(reduction.never_ends(found.clone()).is_none(), "one round shows nothing without a set");
}

#[test]
fn a_check_that_the_program_lacks_is_not_proved() {
    let program = lowered("procedure p(x: int) { assert x == x; }");
    let own = program.procedures[0].checks().next().unwrap();
    let accepts = |check: Check| {
        let checks = vec![check];
        Case { question: Question::new(&program, &checks), checks }.accepts(Evidence::unrolled(None))
    };
    assert!(accepts(own));
    assert!(!accepts(lowered("procedure q() { assert false; }").procedures[0].checks().next().unwrap()));
}

#[test]
fn only_a_procedure_that_is_not_called_is_uncalled() {
    let (called, other) = (lowered("procedure p() { assert false; }"), lowered("procedure q() { assert false; }"));
    assert_eq!(Proof::of_uncalled(&called, &[&other.procedures[0]]).checks().len(), 1);
    assert_eq!(Proof::of_uncalled(&called, &[&called.procedures[0]]).checks().len(), 0);
}

#[test]
fn a_theorem_answers_only_its_own_question() {
    let problem = component();
    let certificate = solve(|lease, budget| certify(&problem, 3, None, lease, budget)).unwrap();
    let unguarded = ComponentProblem { variables: Vec::new(), phases: Vec::new(), axioms: Arc::default(), ..*problem };
    assert!(certificate.certifies(fingerprint(&problem)));
    assert!(!certificate.certifies(fingerprint(&unguarded)), "it is about another component");

    let (program, goal, n) = looping(3, "n - 1");
    let reduction = goal.ranked(&program, &[n]).unwrap();
    let (safe, subject) = (unrolled(&reduction), fingerprint(&program));
    let ending = reduction.ends(safe.clone(), Method::NoLoopingState).unwrap();
    assert!(ending.ends(subject, &goal));
    assert!(!ending.ends(subject, &Goal { head: goal.head + 1, ..goal.clone() }), "it is about another cycle");
    assert!(!ending.covers(subject, &goal.check) && !ending.certifies(subject));
    assert!(!safe.ends(fingerprint(reduction.program()), &goal) && !certificate.ends(fingerprint(&problem), &goal));
    assert!(Proof::of_all(vec![ending.clone()]).is_some());
    assert!(Proof::of_all(vec![ending, safe]).is_none());
}

#[test]
fn finiteness_is_read_off_the_program() {
    let is_finite = |update: &str| {
        let source =
            format!("node N {{ {update} }} initial phase p {{ run N; if (N.n != 0) goto p; else terminate; }}");
        let plan = Workspace::plan_of(&source, Dialect::Phase);
        let (ticks, cycle) = (plan.ticks().unwrap(), goals(plan.ticks().unwrap()).remove(0));
        let unstopped = Unstopped::new(ticks, std::slice::from_ref(&cycle.check));
        [ticks, unstopped.program()].map(|program| cycle.repeated(program).can_prove())
    };
    assert_eq!(is_finite("var n: int in 0..9 = 0; update { n := n + 1; }"), [true, false]);
    assert_eq!(is_finite("var n: int = 0; update { n := n + 1; }"), [false, false]);
    assert_eq!(is_finite("var n: int = 0; update { assume 0 <= n && n <= 9; n := n + 1; }"), [false, false]);
    assert_eq!(is_finite("var n: int = *; update { if (n > 5) { n := 0; } }"), [false, false]);
}

#[test]
fn an_assumption_is_lifted_only_by_a_proof_without_it() {
    let program = lowered("procedure p(x: int) { assert x > 5; assert x > 0; assert x + 1 > x; }");
    let checks: Vec<_> = program.procedures[0].checks().collect();
    let proof = |program: &Program, check: &Check| {
        let checks = vec![check.clone()];
        Case { question: Question::new(program, &checks), checks }.prove(Evidence::unrolled(None)).unwrap()
    };
    let lifted = |kept: &[Check], check: &Check| {
        let unstopped = Unstopped::new(&program, kept);
        assert!(unstopped.safe(proof(&program, check), check).is_none(), "it is about the original");
        unstopped.safe(proof(unstopped.program(), check), check).map(|proof| proof.assumed().clone())
    };
    assert_eq!(*proof(&program, &checks[1]).assumed(), Assumed::EveryStop);
    assert_eq!(lifted(&[], &checks[1]), None);
    assert_eq!(lifted(&checks[..1], &checks[1]), Some(Assumed::Only(checks[..1].into())));
    assert_eq!(lifted(&[], &checks[2]), Some(Assumed::Only(Arc::default())));
}

#[test]
fn leaps() {
    // Leaps from the second tick to `n == 202`, and runs on to the failure.
    let accepts = |update: &str, spoil: fn(&mut Leap)| {
        let source = format!(
            "node C {{ var n: int = 0; var m: int = 0; update {{ {update} }} }}
             initial phase p {{ run C; terminate; }} invariant C.n + C.m < 203;"
        );
        let plan = Workspace::plan_of(&source, Dialect::Phase);
        let program = plan.ticks().unwrap();
        let (machine, mut world) = (Machine::new(program), World::default());
        let (mut state, mut path, mut starts, mut leaps) = (machine.start(), Vec::new(), Vec::new(), Vec::new());
        while path.last().is_none_or(|step| !program.edge(*step).fails()) {
            let mut steps = Vec::from_iter(machine.outgoing(&state));
            steps.sort_by_key(|step| !program.edge(*step).fails());
            let is_enabled = |step: &Step| machine.take(&mut state.clone(), *step, &mut world.clone(), &mut Silent);
            let step = steps.into_iter().find(is_enabled).unwrap();
            if program.edge(step).role == Role::TickStart {
                starts.push(state.clone());
                if let [_, before, after] = &starts[..] {
                    Motion::between(&machine, before, after, &world).unwrap().repeat(&machine, &mut state, 200);
                    leaps.push(Leap { round: before.steps..after.steps, period: 1, times: 200 });
                }
            }
            machine.take(&mut state, step, &mut world, &mut Silent);
            path.push(step);
        }
        leaps.iter_mut().for_each(spoil);
        let execution = Abridged { witness: Witness { path, facts: world.facts }, leaps };
        let found = solve(|lease, budget| confirm(program, execution, lease, budget));
        found
            .inspect(|it| assert!(solve(|lease, budget| confirm(program, it.witness.clone(), lease, budget)).is_ok()))
            .is_ok()
    };
    assert!(accepts("n := n + 1;", |_| {}));
    assert!(!accepts("n := n + 1;", |leap| leap.times -= 1), "it lands short");
    assert!(!accepts("n := n + 1;", |leap| leap.round.start += 1), "it is no whole tick");
    assert!(!accepts("n := n + 1;", |leap| leap.period = 2), "it counts its ticks twice");
    assert!(!accepts("n := if n == 50 then 0 else n + 1;", |_| {}), "a value turns on the way");
    assert!(!accepts("if (n == 50) { n := 0; } else { n := n + 1; }", |_| {}), "a branch turns on the way");
    assert!(!accepts("n := n + 1; assume n != 201;", |_| {}), "an assumption fails on the way");
    assert!(!accepts("n := n + 1; m := if n == 50 then -1000 else m;", |_| {}), "what stood still moves on the way");
}
