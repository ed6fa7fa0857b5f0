//! Gives the solver recursive functions as definitions. As quantified axioms they serve proofs as well, but the
//! solver then never confirms that an execution exists.

use std::fmt::Write;

use indexmap::IndexMap;

use super::script::{Script, sort_text, write_shared};
use crate::logic::{Kind, Name, Operator, Term, Variable};

/// `forall parameters :: call == body`
struct Definition<'a> {
    axiom: &'a Term,
    parameters: &'a [Variable],
    call: &'a Term,
    body: &'a Term,
}

fn as_definition(axiom: &Term) -> Option<(&Name, Definition<'_>)> {
    let Kind::Quantifier { universal: true, bound: parameters, body } = axiom.kind() else { return None };
    let (Operator::Equal, [call, body]) = body.as_operation()? else { return None };
    let Kind::Apply(name, arguments) = call.kind() else { return None };
    let is_general = arguments.iter().cloned().eq(parameters.iter().map(Variable::term));
    is_general.then_some((name, Definition { axiom, parameters, call, body }))
}

fn recursive(axioms: &[Term]) -> Vec<Definition<'_>> {
    let defined: IndexMap<_, _> = axioms.iter().filter_map(as_definition).collect();
    let names: Vec<_> = defined.keys().copied().collect();
    let is_defined = |part: &Term| matches!(part.kind(), Kind::Apply(name, _) if names.contains(&name));
    defined.into_values().filter(|definition| definition.body.any(is_defined)).collect()
}

/// The axioms that `Script::assert_axioms` turns into definitions, and so takes to be consistent.
pub fn definitions_among(axioms: &[Term]) -> impl Iterator<Item = &Term> {
    recursive(axioms).into_iter().map(|definition| definition.axiom)
}

impl Script {
    /// Must come before anything else that names their functions.
    pub fn assert_axioms(&mut self, axioms: &[Term]) {
        let definitions = recursive(axioms);
        let symbol = |call: &Term| Script::symbol_of(call).unwrap_or_default();
        self.symbols.extend(definitions.iter().map(|each| (symbol(each.call), each.call.clone())));
        let (mut signatures, mut bodies) = (String::new(), String::new());
        for Definition { axiom, parameters, call, body } in &definitions {
            self.term(axiom);
            let typed = |each: &Variable| format!("(|{}| {})", symbol(&each.term()), sort_text(each.sort()));
            let parameters: String = parameters.iter().map(typed).collect();
            let _ = write!(signatures, "(|{}| ({parameters}) {})", symbol(call), sort_text(call.sort()));
            write_shared(&mut bodies, body);
            bodies.push(' ');
        }
        if !definitions.is_empty() {
            let _ = writeln!(self.text, "(define-funs-rec ({signatures}) ({bodies}))");
        }
        let rest = axioms.iter().filter(|axiom| definitions.iter().all(|each| each.axiom != *axiom));
        rest.for_each(|axiom| self.assert(axiom));
    }
}
