//! No input makes an engine lie, so these tests hand forged evidence to the checks that every answer passes.

use std::path::PathBuf;
use std::time::Duration;

use super::flatten::Flat;
use super::horn::{Horn, certify};
use super::solver::{Pool, Session};
use super::{Budget, PhasePath, PhaseState, Stop, c2star, witness};
use crate::db::Analysis;
use crate::exec::{Facts, Witness};
use crate::ir::Step;
use crate::logic::{Sort, Term, Value, Variable};
use crate::syntax::Dialect;

/// Workers are the real binary, which `cargo test` builds beside this one's folder.
pub(super) fn binary() -> std::io::Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(format!("../tickproof{}", std::env::consts::EXE_SUFFIX)))
}

fn solver() -> (Pool, Budget) {
    let pool = Pool::default();
    pool.resize(1);
    (pool, Budget::new(Duration::from_secs(60)))
}

#[test]
fn a_forged_invariant_is_rejected() {
    let source = "procedure p() { var i: int; i := 0; while (*) { i := i + 2; } assert i != 7; }";
    let (plan, (pool, budget)) = (Analysis::new(source, Dialect::Boostan).plan(), solver());
    let (entry, i) = (&plan.entries[0], Variable::new("p::i", Sort::Int).term());
    let horn = Horn::new(&Flat::new(&entry.program, &entry.checks).program, &[]);
    let proved = |invariant: Term| {
        let mut lease = pool.lease(&budget)?;
        Ok(certify(&horn, &vec![vec![invariant]], &entry.checks, false, &mut Session::new(&mut lease, &budget))?
            .0
            .len())
    };
    let rejected = Err(Stop::gave_up("an invariant failed its re-check"));
    assert_eq!(proved(i.modulo(2).equals(&Term::integer(0))), Ok(1));
    assert_eq!(proved(i.at_most(&Term::integer(6))), rejected, "the loop does not keep it");
    assert_eq!(proved(Term::integer(8).at_most(&i)), rejected, "it does not hold at first");
    assert_eq!(proved(Term::integer(0).at_most(&i)), Ok(0), "it is too weak");
}

#[test]
fn a_forged_trace_is_rejected() {
    let source = "const c: int; axiom c < 5; procedure p(x: int) { assume x > c; assert x > 3; }";
    let (plan, (pool, budget)) = (Analysis::new(source, Dialect::Boostan).plan(), solver());
    let program = &plan.entries[0].program;
    let accepts = |edges: &[u32], x: i32, c: i32| {
        let unknowns =
            [Variable::new("p::x", Sort::Int).version(0).term(), Term::apply("c".into(), Vec::new(), Sort::Int)];
        let facts: Facts = unknowns.into_iter().zip([x, c].map(|number| Value::Int(number.into()))).collect();
        let path = edges.iter().map(|edge| Step { procedure: 0, edge: *edge }).collect();
        witness::confirm(program, Witness { path, facts }, &mut pool.lease(&budget).unwrap(), &budget).is_ok()
    };
    assert!(accepts(&[0, 1, 2, 4], 2, 1), "{}", program.procedures[0]);
    assert!(!accepts(&[0, 1, 2, 4], 4, 1), "the assertion holds");
    assert!(!accepts(&[0, 1, 2, 4], 1, 1), "the assumption fails");
    assert!(!accepts(&[0, 1, 4], 1, 1), "the assumption is skipped");
    assert!(!accepts(&[0, 1, 2], 2, 1), "it ends at no error location");
    let source = source.replace("c < 5", "c > 5");
    let plan = Analysis::new(&source, Dialect::Boostan).plan();
    let claim = Term::apply("c".into(), Vec::new(), Sort::Int).equals(&Term::integer(1));
    assert_eq!(witness::is_consistent(&plan.axioms, &[claim], &mut pool.lease(&budget).unwrap(), &budget), Ok(false));
}

#[test]
fn a_forged_witness_is_rejected() {
    let source = "node N { var on: bool = false; } initial phase p { if (N.on) goto p; else terminate; }";
    let (plan, (pool, budget)) = (Analysis::new(source, Dialect::Phase).plan(), solver());
    let problem = &plan.system.as_ref().unwrap().components[0].problem;
    let accepts = |values: [bool; 2]| {
        let path = PhasePath {
            states: values.map(|on| PhaseState { phase: 0, values: vec![on.into()] }).into(),
            loop_start: None,
        };
        c2star::replay(problem, &path, &mut pool.lease(&budget).unwrap(), &budget).unwrap()
    };
    assert_eq!([[true, true], [false, false], [false, true]].map(accepts), [true, false, false]);
}
