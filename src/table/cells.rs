//! What a row says, and how its cells may be spelt.

use dashu_base::Abs;

use super::columns::Column;
use crate::logic::{Rational, Sort, Term, Value};
use crate::text::{closest, excerpt};

const LONGEST_CELL: usize = 100_000;
const LONGEST_NUMBER: usize = 2_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Given {
    /// When the tick ends.
    Last(Value),
    /// One for each time that its node runs. Any may be left open.
    Runs(Vec<Option<Value>>),
}

/// What a table says of one tick.
#[derive(Debug, Default)]
pub struct Entry {
    /// None for the state before the first tick.
    pub tick: Option<usize>,
    /// Counted from one. Zero for a tick that the table skips.
    pub row: u64,
    /// By column, in order.
    pub cells: Vec<(usize, Given)>,
    /// Positions among the system's phases.
    pub phases: Option<Vec<u32>>,
}

impl Given {
    pub fn last(&self) -> Option<&Value> {
        match self {
            Given::Last(value) => Some(value),
            Given::Runs(values) => values.last()?.as_ref(),
        }
    }

    /// The value for a run of its node, counted from zero.
    pub fn at_run(&self, run: usize) -> Option<&Value> {
        match self {
            Given::Runs(values) if run < values.len() => values[run].as_ref(),
            _ => self.last(),
        }
    }

    /// The error says why the text is none.
    pub(super) fn parse(text: &str, column: &Column, has_decimal_commas: bool) -> Result<Given, String> {
        let value = |text: &str| value(text.trim(), column.subject.sort(), has_decimal_commas);
        match text.contains('|') {
            _ if text.len() > LONGEST_CELL => Err("this cell is longer than 100,000 characters".into()),
            false => value(text).map(Given::Last),
            true if !column.is_input => {
                Err("`|` separates the values of an input, but the model computes this one".into())
            }
            true => {
                let runs = text.split('|').map(|each| (!each.trim().is_empty()).then(|| value(each)).transpose());
                runs.collect::<Result<_, _>>().map(Given::Runs)
            }
        }
    }
}

impl std::fmt::Display for Given {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Given::Last(value) => value.fmt(f),
            Given::Runs(values) => {
                let texts = values.iter().map(|each| each.as_ref().map(Value::to_string).unwrap_or_default());
                f.write_str(&texts.collect::<Vec<_>>().join("|"))
            }
        }
    }
}

impl Entry {
    pub fn cell(&self, column: usize) -> Option<&Given> {
        self.cells.binary_search_by_key(&column, |(own, _)| *own).ok().map(|at| &self.cells[at].1)
    }
}

impl Column {
    /// That `subject`, which stands for this column, fits a cell. A computed real may also be off by what rounding
    /// to a `double` changes, as `run` itself prints long ones so.
    pub(super) fn fits(&self, subject: &Term, given: &Value, tolerance: &Rational) -> Term {
        let (Value::Real(number), false) = (given, self.is_input) else { return subject.equals(&given.clone().into()) };
        let slack = tolerance + number.clone().abs() / Rational::from(1_u64 << 52);
        let [low, high] = [number - &slack, number + slack].map(|end| Term::from(Value::Real(end)));
        low.at_most(subject).and(&subject.at_most(&high))
    }

    pub(super) fn agrees(&self, found: &Value, given: &Value, tolerance: &Rational) -> bool {
        found == given || self.fits(&found.clone().into(), given, tolerance).is_true()
    }
}

fn value(text: &str, sort: &Sort, has_decimal_commas: bool) -> Result<Value, String> {
    let wrong = |expected: &str| format!("`{}` is not {expected}", excerpt(text));
    let is = |words: [&str; 4]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    match sort {
        Sort::Bool if is(["true", "1", "1.0", "on"]) => Ok(Value::Bool(true)),
        Sort::Bool if is(["false", "0", "0.0", "off"]) => Ok(Value::Bool(false)),
        Sort::Bool => Err(wrong("`true`, `false`, `1` or `0`")),
        Sort::Enum(listed) => {
            let own = text.rsplit_once(['.', '#']).filter(|(owner, _)| owner.eq_ignore_ascii_case(&listed.name));
            let (word, members) = (own.map_or(text, |(_, member)| member), || listed.members.iter().map(|it| &**it));
            let mut alike = members().enumerate().filter(|(_, member)| member.eq_ignore_ascii_case(word));
            let exact = alike.clone().find(|(_, member)| *member == word);
            let found = exact.or_else(|| alike.next().filter(|_| alike.next().is_none())).map(|(at, _)| at);
            let found = found.or_else(|| text.parse().ok().filter(|at| *at < listed.members.len()));
            found.map(|at| Value::Enum(listed.clone(), at)).ok_or_else(|| match closest(word, members()) {
                Some(meant) => wrong(&format!("a member of `{}`; did you mean `{meant}`?", listed.name)),
                None => wrong(&format!("one of {}", excerpt(&members().collect::<Vec<_>>().join(", ")))),
            })
        }
        Sort::Int if let Ok(number) = text.parse::<i64>() => Ok(Value::Int(number.into())),
        Sort::Int | Sort::Real => {
            let is_grouped = |mark: char| {
                let (whole, rest) = text.trim_start_matches(['-', '+']).split_once(mark).unwrap_or_default();
                (1..=3).contains(&whole.len())
                    && !whole.starts_with('0')
                    && rest.len() == 3
                    && rest.parse::<u16>().is_ok()
            };
            if text.contains(',') && !has_decimal_commas || *sort == Sort::Int && (is_grouped('.') || is_grouped(',')) {
                return Err(wrong(
                    "clear: the mark may start decimals or separate thousands; write the number without separators, and with `.` before any decimals",
                ));
            }
            let plain = text.strip_prefix('+').unwrap_or(text).replace(',', ".").replace('\u{2212}', "-");
            let number = Value::parse(&plain, &Sort::Real).filter(|it| text.len() <= LONGEST_NUMBER && !it.is_huge());
            match sort {
                Sort::Real => number.ok_or_else(|| wrong("a number")),
                _ => number.and_then(|it| it.as_integer()).map(Value::Int).ok_or_else(|| wrong("a whole number")),
            }
        }
        _ => Value::parse(text, sort).ok_or_else(|| wrong(&format!("a value of the type `{sort}`"))),
    }
}
