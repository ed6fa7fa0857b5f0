//! The `option` declarations.

use std::num::IntErrorKind::PosOverflow;

use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Diagnostic};
use crate::logic::{Rational, Sort, Value};
use crate::sema::closest;
use crate::syntax::Parse;
use crate::syntax::tree::ItemKind;
use crate::text::Span;

#[derive(Debug, PartialEq)]
pub struct Options {
    pub c2star_depth: Option<usize>,
    pub c2star_max_depth: usize,
    pub max_phase_steps: usize,
    pub strict: bool,
    pub refine: bool,
    pub base_dt: Rational,
    /// Where the value of each option that is set stands.
    pub spans: FxHashMap<&'static str, Span>,
}

impl Options {
    /// Each name with the values it takes.
    pub const ALL: [(&str, &str); 6] = [
        ("c2star_depth", "a positive integer"),
        ("c2star_max_depth", "a positive integer"),
        ("max_phase_steps", "a positive integer"),
        ("strict", "`true` or `false`"),
        ("refine", "`true` or `false`"),
        ("base_dt", "a positive number"),
    ];

    pub fn read(parse: &Parse, diagnostics: &mut Vec<Diagnostic>) -> Options {
        let mut options = Options {
            c2star_depth: None,
            c2star_max_depth: 64,
            max_phase_steps: 64,
            strict: true,
            refine: true,
            base_dt: Rational::ONE,
            spans: FxHashMap::default(),
        };
        for item in &parse.tree.items {
            let ItemKind::Option { name, value } = &item.kind else { continue };
            let span = parse.tree.expressions[*value].span;
            let Some((known, wanted)) = Options::ALL.into_iter().find(|(known, _)| **known == *name.text) else {
                let mut error =
                    Diagnostic::new(Code::InvalidOption, name.span, format!("unknown option `{}`", name.text));
                if let Some(meant) = closest(&name.text, Options::ALL.map(|(known, _)| known)) {
                    error = error.help(format!("did you mean `{meant}`?")).fix(
                        format!("Change to `{meant}`"),
                        name.span,
                        meant,
                    );
                }
                diagnostics.push(error);
                continue;
            };
            if let Some(first) = options.spans.insert(known, span) {
                let error = Diagnostic::new(Code::InvalidOption, name.span, format!("`{known}` is set twice"));
                diagnostics.push(error.related(first, "first set here"));
            } else if options.set(known, parse.source(span)).is_none() {
                let is_huge = parse.source(span).parse::<usize>().is_err_and(|error| *error.kind() == PosOverflow);
                let fault = if is_huge { "is too large".into() } else { format!("must be {wanted}") };
                diagnostics.push(Diagnostic::new(Code::InvalidOption, span, format!("`{known}` {fault}")));
            }
        }
        options
    }

    fn set(&mut self, name: &str, literal: &str) -> Option<()> {
        let positive = || literal.parse().ok().filter(|number| *number > 0);
        match name {
            "c2star_depth" => self.c2star_depth = Some(positive()?),
            "c2star_max_depth" => self.c2star_max_depth = positive()?,
            "max_phase_steps" => self.max_phase_steps = positive()?,
            "strict" => self.strict = literal.parse().ok()?,
            "refine" => self.refine = literal.parse().ok()?,
            _ => {
                self.base_dt =
                    Value::parse(literal, &Sort::Real)?.as_rational().filter(|step| *step > Rational::ZERO)?
            }
        }
        Some(())
    }
}
