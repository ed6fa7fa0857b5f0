//! Reads the solver's replies back into terms. Anything unfamiliar gives None.

use logos::Logos;

use super::script::{OPERATORS, Script};
use crate::logic::{BitOperator, Integer, Operator, Sort, Term, Value, Variable, VariableName};

type Scope = imbl::HashMap<String, Term>;

#[derive(Logos)]
#[logos(skip r"\s+")]
enum Piece {
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[regex(r#"\|[^|]*\||"[^"]*"|[^\s()|"]+"#)]
    Atom,
}

#[derive(Debug)]
pub enum Expression {
    Atom(String),
    List(Vec<Expression>),
}

impl Expression {
    /// The members of the first list in a reply.
    pub fn parse_list(reply: &str) -> Option<Vec<Expression>> {
        let mut open: Vec<Vec<Expression>> = Vec::new();
        for (piece, range) in Piece::lexer(reply).spanned() {
            match piece.ok()? {
                Piece::Open => open.push(Vec::new()),
                Piece::Atom => open.last_mut()?.push(Expression::Atom(reply[range].trim_matches('|').to_owned())),
                Piece::Close => match (open.pop()?, open.last_mut()) {
                    (list, Some(outer)) => outer.push(Expression::List(list)),
                    (list, None) => return Some(list),
                },
            }
        }
        None
    }

    pub fn atom(&self) -> Option<&str> {
        if let Expression::Atom(text) = self { Some(text) } else { None }
    }

    pub fn list(&self) -> &[Expression] {
        if let Expression::List(members) = self { members } else { &[] }
    }
}

impl Script {
    /// The term that a declared name starts.
    pub fn symbol(&self, name: &str) -> Option<&Term> {
        self.symbols.get(name)
    }

    /// `parameters` gives the meaning of names that the expression does not bind itself.
    pub fn read(&self, expression: &Expression, parameters: impl IntoIterator<Item = (String, Term)>) -> Option<Term> {
        self.read_in(expression, &parameters.into_iter().collect())
    }

    fn read_sort(&self, expression: &Expression) -> Option<Sort> {
        match (expression.atom(), expression.list()) {
            (Some("Bool"), _) => Some(Sort::Bool),
            (Some("Int"), _) => Some(Sort::Int),
            (Some("Real"), _) => Some(Sort::Real),
            (Some(name), _) => self.sorts.get(name).cloned(),
            (_, [head, _, width]) if head.atom() == Some("_") => Some(Sort::BitVector(width.atom()?.parse().ok()?)),
            (_, [_, index, cell]) => Some(Sort::map(self.read_sort(index)?, self.read_sort(cell)?, false)),
            _ => None,
        }
    }

    fn read_atom(&self, text: &str) -> Option<Term> {
        let bits = |digits: &str, radix: u32| {
            Some(Value::bits(Integer::from_str_radix(digits, radix).ok()?, digits.len() as u32 * radix.ilog2()))
        };
        let value = match (text.split_at_checked(2), text.split_once("!val!")) {
            _ if self.symbols.contains_key(text) => return self.symbols.get(text).cloned(),
            (Some(("#b", digits)), _) => bits(digits, 2),
            (Some(("#x", digits)), _) => bits(digits, 16),
            (_, Some((sort, number))) => self.sorts.get(sort)?.value_from(number.parse().ok()?),
            _ => [Sort::Bool, Sort::Int, Sort::Real].iter().find_map(|sort| Value::parse(text, sort)),
        };
        value.map(Term::from)
    }

    fn read_in(&self, expression: &Expression, scope: &Scope) -> Option<Term> {
        if let Some(text) = expression.atom() {
            return scope.get(text).cloned().or_else(|| self.read_atom(text));
        }
        let (head, rest) = expression.list().split_first()?;
        match (head.atom(), rest) {
            (Some("!"), [inner, ..]) => return self.read_in(inner, scope),
            (Some("_"), [number, width]) => {
                let number = number.atom()?.strip_prefix("bv")?.parse().ok()?;
                return Some(Value::bits(number, width.atom()?.parse().ok()?).into());
            }
            (Some(word @ ("let" | "forall" | "exists")), [bindings, body]) => {
                let (mut inner, mut bound) = (scope.clone(), Vec::new());
                for binding in bindings.list() {
                    let [name, meaning] = binding.list() else { return None };
                    if word != "let" {
                        let (owner, number) = (name.atom()?.into(), bound.len() + scope.len());
                        let name = VariableName::Bound { owner, binder: 1, name: format!("k{number}").into() };
                        bound.push(Variable::new(name, self.read_sort(meaning)?));
                    }
                    inner.insert(
                        name.atom()?.into(),
                        bound.last().map(Variable::term).or_else(|| self.read_in(meaning, scope))?,
                    );
                }
                return Some(Term::quantifier(word == "forall", bound, self.read_in(body, &inner)?));
            }
            _ => {}
        }
        let operands: Vec<Term> = rest.iter().map(|operand| self.read_in(operand, scope)).collect::<Option<_>>()?;
        match (head.atom(), head.list()) {
            (Some(name), _) => apply(name, operands),
            (_, [word, _, sort]) if word.atom() == Some("as") => {
                Term::try_operation(Operator::ConstantMap(self.read_sort(sort)?), operands)
            }
            (_, [_, name, member]) if name.atom() == Some("is") => {
                let member = self.read_atom(member.list().first().unwrap_or(member).atom()?)?;
                Term::try_operation(Operator::Equal, vec![operands.first()?.clone(), member])
            }
            (_, [_, name, indices @ ..]) => {
                let indices: Vec<u32> =
                    indices.iter().map(|index| index.atom()?.parse().ok()).collect::<Option<_>>()?;
                Term::try_operation(Operator::Bits(BitOperator::named(name.atom()?, &indices)?), operands)
            }
            _ => None,
        }
    }
}

fn apply(name: &str, mut operands: Vec<Term>) -> Option<Term> {
    let operator = match (name, operands.len()) {
        ("-", 1) => Operator::Negate,
        (">", _) => Operator::Less,
        (">=", _) => Operator::LessEqual,
        ("xor" | "distinct", 2) => return Some(apply("=", operands)?.negated()),
        _ => match OPERATORS.iter().find(|(known, _)| *known == name) {
            Some((_, operator)) => operator.clone(),
            None => Operator::Bits(BitOperator::named(name, &[])?),
        },
    };
    if name.starts_with('>') {
        operands.reverse();
    }
    if matches!(operator, Operator::Add | Operator::Subtract | Operator::Multiply | Operator::Bits(_))
        && operands.len() > 2
    {
        let first = operands.remove(0);
        return operands
            .into_iter()
            .try_fold(first, |all, next| Term::try_operation(operator.clone(), vec![all, next]));
    }
    Term::try_operation(operator, operands)
}
