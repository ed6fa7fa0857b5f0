//! What is gathered while the code is written, and the function that is being written.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::comments::{around, comment};
use super::model::{Group, Model, plain_type};
use super::names::{Names, reads};
use super::types::{Binding, Code, Type, integer_type};
use crate::diagnostic::{Code as Finding, Diagnostic};
use crate::ir::CheckKind;
use crate::logic::{EnumSort, Integer, Name, Sort, Value, Width};
use crate::model::typed::{Expression, LabelId, Local, LocalId};
use crate::text::Place;

const MOST_REFUSALS: usize = 20;

#[derive(Clone)]
pub(super) enum Meaning<'a> {
    Code(Code),
    /// An argument, which is evaluated in the frame of the instance; with a constant that has its present value.
    Port(&'a Expression, Rc<Frame<'a>>, Option<Code>),
}

/// What the locals of one declaration stand for.
#[derive(Clone, Default)]
pub(super) struct Frame<'a> {
    pub locals: &'a [Local],
    pub meanings: FxHashMap<LocalId, Meaning<'a>>,
}

/// The C function that is being written.
pub(super) struct Function<'a> {
    pub names: Names,
    pub frame: Frame<'a>,
    pub group: Option<&'a Group<'a>>,
    /// The index of the member, in the update of a family.
    pub member: Option<String>,
    /// Each variable in scope, with the declaration of a parameter that could pass it on.
    pub visible: IndexMap<String, String>,
    pub lines: Vec<String>,
    pub indent: usize,
    /// How many `prev`s stand around the expression.
    pub ticks_back: usize,
    pub is_inside_old: bool,
    pub labels: FxHashMap<(LabelId, bool), String>,
    /// The lines of the source whose comments it has.
    commented: FxHashSet<u32>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Helper {
    Function(Name),
    Procedure(Name),
    Define(crate::text::DeclarationId),
    Operator(&'static str, String),
}

/// A function of the file, with the types of its parameters and of its results.
#[derive(Clone)]
pub(super) struct Signature {
    pub name: String,
    pub parameters: Vec<Type>,
    pub results: Vec<Type>,
}

pub(super) struct Writer<'a> {
    pub model: &'a Model<'a>,
    pub names: Names,
    pub state_type: String,
    /// Of each node that has variables.
    pub node_types: FxHashMap<Name, String>,
    /// Each with the name of its type, and those of its members.
    pub enums: IndexMap<Name, (String, Vec<String>)>,
    /// Each with its use and its definition.
    pub constants: IndexMap<Name, (Code, Vec<String>)>,
    /// None while it is being written.
    pub helpers: FxHashMap<Helper, Option<Signature>>,
    /// Each after those that it calls.
    pub definitions: Vec<String>,
    /// For each node and variable that `prev` reads, how many ticks back.
    pub remembered: IndexMap<(Name, Name), usize>,
    /// The clock is only kept modulo these.
    pub periods: IndexMap<Integer, Type>,
    pub function: Function<'a>,
    pub refusals: Vec<Diagnostic>,
}

impl<'a> Function<'a> {
    pub fn new(names: &Names, state_type: &str) -> Function<'a> {
        let (frame, group, member, lines, labels, commented) = Default::default();
        let (names, visible) = (
            names.scope(&["state", "self", "old", "context"]),
            IndexMap::from([("state".into(), format!("const {state_type} *state"))]),
        );
        Function {
            names,
            frame,
            group,
            member,
            visible,
            lines,
            indent: 1,
            ticks_back: 0,
            is_inside_old: false,
            labels,
            commented,
        }
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        let text = text.as_ref();
        self.indent -= usize::from(text.starts_with('}'));
        self.lines.push(if text.is_empty() { String::new() } else { format!("{}{text}", "    ".repeat(self.indent)) });
        self.indent += usize::from(text.ends_with('{'));
    }

    /// `unread` are variables of which a compiler would warn if nothing read them.
    pub fn text(&self, head: &[String], declarations: &[String], unread: &[String]) -> String {
        let body = self.lines.join("\n");
        let all = format!(
            "{}\n{body}",
            declarations
                .iter()
                .map(|it| it.split_once(" = ").map_or("", |(_, value)| value))
                .collect::<Vec<_>>()
                .join("\n")
        );
        let unread = unread.iter().filter(|name| !reads(&all, name)).map(|name| format!("(void){name};"));
        let mut first: Vec<_> =
            declarations.iter().cloned().chain(unread).map(|line| format!("    {line}\n")).collect();
        first.extend((!first.is_empty() && !body.is_empty()).then(|| "\n".into()));
        format!("{}\n{{\n{}{body}\n}}\n", head.join("\n"), first.concat())
    }
}

impl<'a> Writer<'a> {
    pub fn new(model: &'a Model<'a>) -> Writer<'a> {
        let mut names = Names::new(&model.options.stem);
        let state_type = names.outer("state");
        ["init", "tick", "status", "phase"].into_iter().for_each(|own| _ = names.outer(own));
        ["H", "OK", "END", "TOO_MANY_PHASES", "MOST_PHASES"].into_iter().for_each(|own| _ = names.constant(own));
        let with_fields = model.groups.iter().filter(|(_, group)| !group.fields.is_empty());
        let node_types = with_fields.map(|(name, _)| (name.clone(), names.outer(name))).collect();
        let (function, (enums, constants, helpers, definitions, remembered, periods, refusals)) =
            (Function::new(&names, &state_type), Default::default());
        Writer {
            model,
            names,
            state_type,
            node_types,
            enums,
            constants,
            helpers,
            definitions,
            remembered,
            periods,
            function,
            refusals,
        }
    }

    /// Writes another function, and then goes on with this one.
    pub fn aside<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.function, Function::new(&self.names, &self.state_type));
        let result = work(self);
        self.function = outer;
        result
    }

    /// Returns something to stand in the place of what is refused.
    pub fn refuse(&mut self, place: Place, message: impl Into<String>, help: &str) -> Code {
        let error = Diagnostic::new(Finding::NotExportable, self.model.plan.at(place), message).help(help);
        let is_new = |known: &Diagnostic| {
            known.span != error.span && (known.message != error.message || !error.message.contains("real"))
        };
        if self.refusals.len() < MOST_REFUSALS && self.refusals.iter().all(is_new) {
            self.refusals.push(error);
        }
        Code::primary("0", Type::Integer(Width::NARROW))
    }

    pub fn unsupported(&mut self, place: Place, what: &str) -> Code {
        self.refuse(
            place,
            format!("{what} cannot be exported"),
            "if this node only models the plant or watches, name it with `--environment`",
        )
    }

    /// The narrower of the two types that arithmetic is done in, if the result is proved to fit it.
    pub fn width_at(&mut self, place: Place) -> Width {
        let [is_narrow, is_wide] =
            [Width::NARROW, Width::WIDE].map(|width| self.model.holds(place, CheckKind::Fits(width)));
        if !is_narrow && !is_wide {
            self.require(place, CheckKind::Fits(Width::WIDE));
        }
        if is_narrow { Width::NARROW } else { Width::WIDE }
    }

    pub fn require(&mut self, place: Place, kind: CheckKind) {
        let (subject, fault, help) = match kind {
            CheckKind::Divisor => ("this divisor", "be zero", "test the divisor first"),
            _ => (
                "this",
                "overflow 64 bits",
                "give its variables domains and saturate counters; or, if this node only watches, name it with `--environment`",
            ),
        };
        match self.model.counterexample(place, kind) {
            _ if self.model.holds(place, kind) => {}
            Some("") => drop(self.refuse(place, format!("{subject} can {fault}"), help)),
            Some(values) => drop(self.refuse(place, format!("{subject} can {fault}, as when {values}"), help)),
            None => drop(self.refuse(
                place,
                format!("could not prove that {subject} does not {fault}").replace("does not be", "cannot be"),
                help,
            )),
        }
    }

    pub fn admit(&mut self, sort: &Sort, place: Place) {
        match sort {
            Sort::Real if !self.model.options.allows_rounding => {
                self.refuse(
                    place,
                    "a real would be rounded in C, which the proofs do not cover",
                    "use integers, or accept `double` with `--allow-rounding`",
                );
            }
            Sort::Bool | Sort::Int | Sort::Real | Sort::Enum(_) => {}
            _ => drop(self.unsupported(place, &format!("the type `{sort}`"))),
        }
    }

    pub fn type_of_local(&mut self, local: &Local) -> Type {
        self.admit(&local.sort, local.place);
        let width =
            if self.model.holds(local.place, CheckKind::Fits(Width::NARROW)) { Width::NARROW } else { Width::WIDE };
        plain_type(&local.sort).unwrap_or(Type::Integer(width))
    }

    fn enum_names(&mut self, sort: &EnumSort) -> &(String, Vec<String>) {
        self.enums.entry(sort.name.clone()).or_insert_with(|| {
            let members =
                sort.members.iter().map(|member| self.names.constant(&format!("{}_{member}", sort.name))).collect();
            (self.names.outer(&sort.name), members)
        })
    }

    pub fn type_name(&mut self, of_type: &Type) -> String {
        match of_type {
            Type::Bool => "bool".into(),
            Type::Real => "double".into(),
            Type::Integer(width) => integer_type(*width),
            Type::Enum(sort) => self.enum_names(sort).0.clone(),
        }
    }

    pub fn literal(&mut self, value: &Value, place: Place) -> Code {
        match value {
            Value::Bool(truth) => Code::primary(truth.to_string(), Type::Bool),
            Value::Enum(sort, member) => {
                Code::primary(self.enum_names(sort).1[*member].clone(), Type::Enum(sort.clone()))
            }
            Value::Int(number) => {
                Code::integer(number).unwrap_or_else(|| self.unsupported(place, "a number of more than 64 bits"))
            }
            Value::Real(number) if number.to_f64().value().is_finite() => {
                let text = format!("{:?}", number.to_f64().value());
                Code::new(
                    text.clone(),
                    if text.starts_with('-') { Binding::Unary } else { Binding::Primary },
                    Type::Real,
                )
            }
            _ => self.unsupported(place, "this value"),
        }
    }

    /// Declares a variable of the function, and returns its use.
    pub fn variable(&mut self, name: &str, of_type: Type) -> Code {
        let (identifier, type_name) = (self.function.names.inner(name), self.type_name(&of_type));
        self.function.visible.insert(identifier.clone(), format!("{type_name} {identifier}"));
        Code::primary(identifier, of_type)
    }

    /// Those of the source at a place, unless the function has them already.
    pub fn comments(&mut self, place: Place) -> Vec<String> {
        let (line, comments) = around(&self.model.plan.sources, self.model.plan.at(place));
        if self.function.commented.insert(line) { comments } else { Vec::new() }
    }

    pub fn source_comment(&self, place: Place) -> String {
        comment(&crate::text::excerpt(self.model.plan.sources.source(self.model.plan.at(place))))
    }
}
