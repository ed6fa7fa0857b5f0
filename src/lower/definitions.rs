//! What constants, functions and ranged types mean, the options, and the axioms about the rest.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashMap;

use super::translate::{Environment, Translator};
use super::{Layout, operators};
use crate::diagnostic::{Code, Diagnostic};
use crate::logic::{Domain, Name, Sort, Symbol, Term, Value, Variable};
use crate::model::typed::{Declaration, Function, Item};
use crate::model::{Scope, Setting};
use crate::phase::Options;
use crate::text::{DeclarationId, Place};

/// Uses of a defined name are replaced by its body.
#[derive(Debug, PartialEq)]
pub(super) struct Meaning {
    pub parameters: Vec<Variable>,
    pub body: Term,
}

/// What is missing from these tables has an error.
#[derive(Debug, Default, PartialEq)]
pub struct Definitions {
    /// None for what is uninterpreted.
    pub(super) meanings: FxHashMap<Symbol, Option<Meaning>>,
    pub(super) domains: FxHashMap<Name, Domain>,
    pub(super) defines: FxHashMap<DeclarationId, Arc<Declaration>>,
    /// The `where` clause of each global that has one, by name.
    pub(super) global_conditions: BTreeMap<Name, Term>,
    /// Durations take the `base_dt` of whoever imports it.
    pub(super) is_library: bool,
    /// Code gets the checks that an export needs.
    pub is_exported: bool,
    pub options: Options,
    /// In an order that does not depend on the file's.
    pub axioms: Arc<[Term]>,
    /// An axiom or a `where` clause could not be lowered.
    pub lacks_a_premise: bool,
    pub diagnostics: Vec<Diagnostic<Place>>,
}

impl Definitions {
    pub fn new(scope: &Scope, declarations: &[(DeclarationId, &Arc<Declaration>)], is_library: bool) -> Definitions {
        let mut all = Definitions { is_library, ..Definitions::default() };
        declarations.iter().for_each(|(_, declaration)| all.set_option(&declaration.item));
        let mut axioms = all.define_symbols(scope, declarations);
        let mut unique: BTreeMap<Sort, Vec<Term>> = BTreeMap::new();
        for (id, declaration) in declarations {
            match &declaration.item {
                Item::Define(_) => drop(all.defines.insert(*id, Arc::clone(declaration))),
                Item::RangedTypes(types) => {
                    for (name, domain) in types {
                        let domain = all.translate(scope, declaration, name, |translator| translator.domain(domain));
                        all.domains.extend(domain.flatten().map(|domain| (name.clone(), domain)));
                    }
                }
                Item::Axiom(condition) => {
                    let axiom = all.premise(scope, declaration, |translator| translator.term(condition));
                    axioms.extend(axiom.conjuncts());
                }
                Item::Globals(globals) => {
                    for (name, condition) in globals {
                        let condition = all.premise(scope, declaration, |translator| translator.term(condition));
                        all.global_conditions.insert(name.clone(), condition);
                    }
                }
                Item::Constants { is_unique: true, names, sort, .. } => {
                    for symbol in names.iter().map(|(name, _)| Symbol::Constant(name.clone())) {
                        let value =
                            all.premise(scope, declaration, |translator| translator.apply(symbol, vec![], sort));
                        unique.entry(value.sort().clone()).or_default().push(value);
                    }
                }
                _ => {}
            }
        }
        axioms.extend(unique.into_values().flat_map(all_distinct));
        axioms.retain(|axiom| !axiom.is_true());
        axioms.sort_by_cached_key(stored_order);
        Definitions { axioms: axioms.into(), ..all }
    }

    /// None unless it is known.
    pub fn value_of(&self, constant: &Name) -> Option<&Value> {
        self.meanings.get(&Symbol::Constant(constant.clone()))?.as_ref()?.body.as_value()
    }

    fn set_option(&mut self, item: &Item) {
        let Item::Option { name, setting, name_place, value_place } = item else { return };
        if let Some(first) = self.options.places.insert(name, *value_place) {
            let error = Diagnostic::new(Code::InvalidOption, *name_place, format!("`{name}` is set twice"));
            self.diagnostics.push(error.related(first, "first set here"));
            self.lacks_a_premise = true;
        }
        match setting.clone() {
            Setting::C2starDepth(depth) => self.options.c2star_depth = Some(depth),
            Setting::C2starMaxDepth(depth) => self.options.c2star_max_depth = depth,
            Setting::MaxPhaseSteps(steps) => self.options.max_phase_steps = steps,
            Setting::Strict(strict) => self.options.strict = strict,
            Setting::Refine(refine) => self.options.refine = refine,
            Setting::BaseDt(seconds) => self.options.base_dt = Some(seconds),
        }
    }

    fn translate<T>(
        &mut self,
        scope: &Scope,
        declaration: &Declaration,
        owner: &str,
        work: impl FnOnce(&mut Translator) -> T,
    ) -> Option<T> {
        let environment =
            Environment { scope, definitions: self, layout: &Layout::default(), declarations: &NoDeclarations };
        let mut translator = Translator::new(&environment, declaration, crate::logic::Routine::Procedure(owner.into()));
        let result = work(&mut translator);
        let outcome = translator.finish(result);
        self.diagnostics.extend(outcome.diagnostics);
        outcome.value
    }

    fn premise(
        &mut self,
        scope: &Scope,
        declaration: &Declaration,
        work: impl FnOnce(&mut Translator) -> Term,
    ) -> Term {
        let term = self.translate(scope, declaration, "axiom", work);
        self.lacks_a_premise |= term.is_none();
        term.unwrap_or(true.into())
    }

    /// Defines constants and functions after those they use. Recursive functions become axioms, as in Boogie.
    fn define_symbols(&mut self, scope: &Scope, declarations: &[(DeclarationId, &Arc<Declaration>)]) -> Vec<Term> {
        let mut symbols = IndexMap::new();
        for (_, declaration) in declarations {
            match &declaration.item {
                Item::Constants { names, .. } => symbols
                    .extend(names.iter().map(|(name, place)| (Symbol::Constant(name.clone()), (declaration, *place)))),
                Item::Function(function) => {
                    symbols.insert(Symbol::Function(function.name.clone()), (declaration, Place::default()));
                }
                _ => {}
            }
        }
        let mut uses = DiGraphMap::<usize, ()>::new();
        for (user, (declaration, _)) in symbols.values().enumerate() {
            uses.add_node(user);
            uses.extend(declaration.symbols.iter().filter_map(|used| Some((user, symbols.get_index_of(used)?))));
        }
        let mut axioms = Vec::new();
        for group in kosaraju_scc(&uses) {
            let is_recursive = group.len() > 1 || uses.contains_edge(group[0], group[0]);
            let group: Vec<_> = group.into_iter().filter_map(|position| symbols.get_index(position)).collect();
            self.meanings.extend(group.iter().map(|(symbol, _)| ((*symbol).clone(), None)));
            for (symbol, (declaration, place)) in group {
                let found = self.translate(scope, declaration, &symbol.to_string(), |it| it.meaning(&declaration.item));
                match (found, symbol) {
                    (None, _) => {
                        self.meanings.remove(symbol);
                        self.lacks_a_premise |= is_recursive;
                    }
                    (Some(Some(_)), Symbol::Constant(name)) if is_recursive => {
                        let message = format!("the constant `{name}` is defined by itself");
                        self.diagnostics.push(Diagnostic::new(Code::IllegalUse, *place, message));
                        self.lacks_a_premise = true;
                    }
                    (Some(Some(Meaning { parameters, body })), _) if is_recursive => {
                        let arguments = parameters.iter().map(Variable::term).collect();
                        let application = Term::apply(symbol.clone(), arguments, body.sort().clone());
                        axioms.push(Term::quantifier(true, parameters, application.equals(&body)));
                    }
                    (Some(meaning), _) => drop(self.meanings.insert(symbol.clone(), meaning)),
                }
            }
        }
        axioms
    }
}

impl Translator<'_> {
    fn meaning(&mut self, item: &Item) -> Option<Meaning> {
        let Function { parameters, result, body, built_in, .. } = match item {
            Item::Constants { value, .. } => {
                return Some(Meaning { parameters: Vec::new(), body: self.term(value.as_ref()?) });
            }
            Item::Function(function) => function,
            _ => return None,
        };
        let parameters = self.bind_variables(parameters, 0);
        let Some((name, indices, place)) = built_in else {
            return Some(Meaning { parameters, body: self.term(body.as_ref()?) });
        };
        let body = operators::apply(name, indices, parameters.iter().map(Variable::term).collect());
        let body = body.filter(|body| body.sort() == result);
        if body.is_none() {
            let message = "built-in functions with this name and signature are outside the Boostan subset of Boogie";
            self.error(Code::UnsupportedFeature, *place, message);
        }
        Some(Meaning { parameters, body: body? })
    }
}

fn stored_order(term: &Term) -> impl Ord + use<> {
    (term.size(), term.stored_key())
}

fn all_distinct(mut constants: Vec<Term>) -> Vec<Term> {
    // Pairs are easier on the engines, but their number grows with the square.
    const MOST_PAIRED: usize = 40;
    constants.sort_by_cached_key(stored_order);
    let numbered = constants.iter().enumerate();
    if constants.len() <= MOST_PAIRED {
        return numbered
            .flat_map(|(at, one)| constants[..at].iter().map(|other| one.equals(other).negated()))
            .collect();
    }
    let number = |constant: &Term| Term::apply(Symbol::Auxiliary("unique", 0), vec![constant.clone()], Sort::Int);
    numbered.map(|(at, constant)| number(constant).equals(&Term::integer(at))).collect()
}

/// Constants and functions need no other declaration.
struct NoDeclarations;

impl super::Declarations for NoDeclarations {
    fn find(&self, _: crate::text::DeclarationId) -> Option<&Declaration> {
        None
    }
}
