//! Spacer knows no uninterpreted types. Where no quantifier ranges over one, the integers serve as well.

use std::cell::RefCell;
use std::sync::Arc;

use indexmap::IndexSet;

use crate::cfg::{Procedure, Program};
use crate::logic::{Kind, Name, Sort, Term, Variable};

fn erased(sort: &Sort) -> Sort {
    match sort {
        Sort::Opaque(_) => Sort::Int,
        Sort::Map(map) => Sort::map(erased(&map.index), erased(&map.cell), map.continued),
        _ => sort.clone(),
    }
}

/// Constants of uninterpreted types that the axioms say are all different. Only equality can tell such values
/// apart, so each may as well be its position in this list.
fn number_constants(axioms: &[Term]) -> IndexSet<Term> {
    let stated: IndexSet<&Term> = axioms.iter().collect();
    let differ = |one: &Term, other: &Term| {
        [one.equals(other), other.equals(one)].iter().any(|same| stated.contains(&same.negated()))
    };
    let mut constants = IndexSet::<Term>::new();
    for axiom in axioms.iter().filter(|axiom| axiom.size() == 4) {
        axiom.visit(&mut |part| {
            let is_constant = matches!((part.kind(), part.sort()), (Kind::Apply(_, arguments), Sort::Opaque(_)) if arguments.is_empty());
            if is_constant && constants.iter().all(|other| other.sort() != part.sort() || differ(part, other)) {
                constants.insert(part.clone());
            }
        });
    }
    constants
}

/// Also returns the names whose sorts changed.
pub(super) fn opaque_sorts(program: Program) -> (Program, Vec<Name>) {
    let is_opaque = |sort: &Sort| erased(sort) != *sort;
    let terms = || {
        program
            .procedures
            .iter()
            .flat_map(|graph| &graph.edges)
            .flat_map(|edge| edge.action.terms())
            .chain(&*program.axioms)
    };
    // A quantifier can bound the size of a type, and map equality quantifies over indices.
    let quantifies = |part: &Term| matches!(part.kind(), Kind::Quantifier { .. });
    let binds_opaque = |part: &Term| {
        match part.kind() {
        Kind::Quantifier { bound, body, .. } => bound.iter().any(|each| is_opaque(each.sort())) || body.any(|inner| {
            matches!(inner.as_operation(), Some((crate::logic::Operator::Equal, [left, _])) if left.sort().as_map().is_some())
        }),
        _ => false,
    }
    };
    if !terms().any(|term| term.any(|part| is_opaque(part.sort())))
        || terms().any(|term| term.any(|part| quantifies(part) && binds_opaque(part)))
    {
        return (program, Vec::new());
    }
    let (names, numbers) = (RefCell::new(Vec::new()), &number_constants(&program.axioms));
    let variable = |variable: &Variable| Variable::new(variable.name().clone(), erased(variable.sort()));
    fn erase(term: &Term, numbers: &IndexSet<Term>, names: &RefCell<Vec<Name>>) -> Term {
        term.rewrite(&mut |part| {
            if let Some(number) = numbers.get_index_of(part) {
                return Some(Term::integer(number));
            }
            let (Kind::Variable(name) | Kind::Apply(name, _)) = part.kind() else { return None };
            let (sort, arguments) =
                (erased(part.sort()), part.children().iter().map(|argument| erase(argument, numbers, names)).collect());
            names.borrow_mut().extend((sort != *part.sort()).then(|| name.clone()));
            Some(if part.as_variable().is_some() {
                Variable::new(name.clone(), sort).term()
            } else {
                Term::apply(name.clone(), arguments, sort)
            })
        })
    }
    let procedure = |graph: &Arc<Procedure>| {
        let mut graph = Procedure::clone(graph);
        graph
            .edges
            .iter_mut()
            .for_each(|edge| edge.action = edge.action.map(variable, |term| erase(term, numbers, &names)));
        graph
            .inputs
            .iter_mut()
            .chain(&mut graph.outputs)
            .chain(&mut graph.locals)
            .for_each(|each| *each = variable(each));
        Arc::new(graph)
    };
    let procedures = program.procedures.iter().map(procedure).collect();
    let axioms = program.axioms.iter().map(|axiom| erase(axiom, numbers, &names)).collect();
    (Program { procedures, axioms }, names.into_inner())
}
