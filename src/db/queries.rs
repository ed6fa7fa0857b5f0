//! The queries. Those whose values hold spans change with every edit; `graph` and `axioms` stop that from spreading.

use std::sync::Arc;

use salsa::Database;

use super::{Entry, Plan};
use crate::cfg::{self, Definitions, Lowered, Procedure, Program};
use crate::diagnostic::{Code, Diagnostic};
use crate::logic::{Name, Term, fingerprint};
use crate::phase;
use crate::sema::{self, Model, Namespace, SymbolKind};
use crate::syntax::{self, Dialect, Parse};
use crate::text::Span;

/// If a file declares it, executions start only there.
const SOLE_ENTRY: &str = "ULTIMATE.start";

#[salsa::input]
pub struct File {
    pub text: Arc<str>,
    #[returns(copy)]
    pub dialect: Dialect,
}

#[salsa::tracked(no_eq)]
pub fn parse(database: &dyn Database, file: File) -> Arc<Parse> {
    Arc::new(syntax::parse(file.text(database).clone(), file.dialect(database)))
}

#[salsa::tracked(no_eq)]
pub fn model(database: &dyn Database, file: File) -> Arc<Model> {
    Arc::new(sema::analyse(parse(database, file)))
}

fn is_well_formed(database: &dyn Database, file: File) -> bool {
    parse(database, file).diagnostics.is_empty() && model(database, file).diagnostics.is_empty()
}

#[salsa::tracked(no_eq)]
fn definitions(database: &dyn Database, file: File) -> Definitions {
    Definitions::new(parse(database, file), model(database, file))
}

#[salsa::tracked]
fn axioms(database: &dyn Database, file: File) -> Arc<[Term]> {
    definitions(database, file).axioms.clone()
}

/// None if the name is no longer a procedure's.
#[salsa::tracked(no_eq)]
fn lowered(database: &dyn Database, file: File, name: Name) -> Option<Arc<Lowered>> {
    let model = model(database, file);
    let id = model.find(Namespace::Callables, &name).filter(|id| model.symbols[*id].kind == SymbolKind::Procedure)?;
    Some(Arc::new(cfg::lower_procedure(parse(database, file), model, definitions(database, file), id)))
}

#[salsa::tracked]
fn graph(database: &dyn Database, file: File, name: Name) -> Option<Arc<Procedure>> {
    lowered(database, file, name).as_ref().map(|lowered| lowered.procedure.clone())
}

#[salsa::tracked]
fn entry(database: &dyn Database, file: File, name: Name) -> Arc<Entry> {
    let find = |name: &Name| graph(database, file, name.clone()).clone().expect("a checked call names a procedure");
    let program = Program::gather(find(&name), axioms(database, file).clone(), find);
    // A callee's own entry covers every call of it, unless that entry assumes a `where` clause.
    let covered = |callee: &Procedure| &*name != SOLE_ENTRY && callee.entry_condition.is_true();
    let targets = program.procedures.iter().filter(|procedure| procedure.name == name || !covered(procedure));
    let checks: Vec<_> = targets.flat_map(|procedure| procedure.checks()).collect();
    Arc::new(Entry { fingerprint: fingerprint(&(&program, &checks)), program, checks })
}

#[salsa::tracked(no_eq)]
pub fn plan(database: &dyn Database, file: File) -> Arc<Plan> {
    let (parse, model) = (parse(database, file), model(database, file));
    let mut plan = Plan { parse: parse.clone(), ..Plan::default() };
    plan.diagnostics.extend(parse.diagnostics.iter().chain(&model.diagnostics).cloned());
    // A failed export or a wrong redirection leaves an empty file, which must not pass as verified.
    if parse.lexemes.is_empty() && parse.comments.is_empty() && plan.diagnostics.is_empty() {
        plan.diagnostics.push(Diagnostic::new(Code::SyntaxError, Span::default(), "the file is empty"));
    }
    if !is_well_formed(database, file) {
        return Arc::new(plan);
    }
    let definitions = definitions(database, file);
    plan.diagnostics.extend(definitions.diagnostics.iter().cloned());
    let mut with_body = Vec::new();
    for id in model.all_in(Namespace::Callables) {
        let name = &model.symbols[id].name;
        let Some(lowered) = lowered(database, file, name.clone()) else { continue };
        plan.diagnostics.extend(lowered.diagnostics.iter().cloned());
        plan.procedures.insert(name.clone(), lowered.clone());
        with_body.extend((!model.signatures[&id].bodies.is_empty()).then(|| (model.symbols[id].span, name.clone())));
    }
    match phase::build(parse, model, definitions) {
        Ok(system) => {
            plan.diagnostics.extend(system.diagnostics.iter().cloned());
            plan.system = Some(Arc::new(system));
        }
        Err(errors) => plan.diagnostics.extend(errors),
    }
    if plan.is_invalid() {
        return Arc::new(Plan { parse: plan.parse, diagnostics: plan.diagnostics, ..Plan::default() });
    }
    if with_body.iter().any(|(_, name)| &**name == SOLE_ENTRY) {
        with_body.retain(|(_, name)| &**name == SOLE_ENTRY);
    }
    with_body.sort();
    plan.entries = with_body.into_iter().map(|(_, name)| entry(database, file, name).clone()).collect();
    plan.axioms = axioms(database, file).clone();
    Arc::new(plan)
}
