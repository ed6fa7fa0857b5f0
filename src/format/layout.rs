//! Prints tokens and comments with the whitespace that their marks ask for.

use super::Piece;
use super::marks::{Break, Mark, Shape};

/// What is written on one line stays there if it ends within this column.
const WIDTH: usize = 120;
const LEVEL: usize = 2;
const CONTINUATION: usize = 4;
/// Keeps the output small when nesting is deep.
const DEEPEST: usize = 160;
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Default)]
struct Block {
    indent: usize,
    /// Up to this token, blocks belong to something that was too long for its line.
    overlong_until: usize,
}

struct Printer<'a> {
    pieces: &'a [Piece<'a>],
    marks: &'a [Mark],
    output: String,
    ending: &'a str,
    column: usize,
    line_indent: usize,
    /// The indentation of the line on which the current statement or clause began.
    statement_indent: usize,
    block: Block,
    outer_blocks: Vec<Block>,
    /// For each open bracket, the indentation of its line.
    brackets: Vec<usize>,
    /// Tokens before this one stay on the current line.
    flat_until: usize,
    /// The last token closed a block of several lines.
    after_tall_block: bool,
    /// A line has ended since the last token.
    broken: bool,
}

pub fn print(text: &str, pieces: &[Piece], marks: &[Mark]) -> String {
    let mut printer = Printer {
        pieces,
        marks,
        output: String::with_capacity(text.len()),
        ending: line_ending(text).unwrap_or("\n"),
        column: 0,
        line_indent: 0,
        statement_indent: 0,
        block: Block::default(),
        outer_blocks: Vec::new(),
        brackets: Vec::new(),
        flat_until: 0,
        after_tall_block: false,
        broken: false,
    };
    if text.starts_with(BYTE_ORDER_MARK) {
        printer.output.push_str(BYTE_ORDER_MARK);
    }
    let mut next_token = 0;
    for (position, piece) in pieces.iter().enumerate() {
        match piece.lexeme {
            Some(token) => {
                printer.token(position, token);
                next_token = token + 1;
            }
            None => printer.comment(position, next_token),
        }
    }
    if !pieces.is_empty() {
        printer.output.push_str(line_ending(&text[text.trim_end().len()..]).unwrap_or(printer.ending));
    }
    printer.output
}

fn line_ending(text: &str) -> Option<&'static str> {
    let rest = &text[text.find(['\r', '\n'])?..];
    ["\r\n", "\r", "\n"].into_iter().find(|ending| rest.starts_with(ending))
}

fn has_blank_line(gap: &str) -> bool {
    gap.matches('\n').count().max(gap.matches('\r').count()) > 1
}

impl Printer<'_> {
    fn token(&mut self, position: usize, token: usize) {
        let (piece, mark) = (&self.pieces[position], self.marks[token]);
        let (is_flat, had_break) = (token < self.flat_until, line_ending(piece.gap).is_some());
        let after_comment = position > 0 && self.pieces[position - 1].lexeme.is_none();
        let starts_a_line = match mark.line_break {
            _ if is_flat => false,
            _ if had_break && after_comment => true,
            Break::Never => false,
            Break::Statement | Break::Clause => had_break || !self.broken,
            Break::Else => had_break && !self.after_tall_block,
            Break::Continuation | Break::Optional => had_break,
        };
        if mark.shape == Shape::CloseBlock {
            self.block = self.outer_blocks.pop().unwrap_or_default();
        }
        if starts_a_line {
            let is_brace = matches!(mark.shape, Shape::OpenBlock | Shape::CloseBlock);
            let indent = match mark.shape {
                Shape::CloseBracket => self.brackets.last().copied().unwrap_or(0),
                Shape::Label if self.stands_alone(position) => self.block.indent.saturating_sub(LEVEL),
                _ => self.indent_of(token),
            };
            self.new_line(position, indent, !is_brace && mark.line_break != Break::Continuation);
        } else if mark.spaced || after_comment && mark.line_break != Break::Never && mark.shape != Shape::CloseBracket {
            self.write(" ");
        }
        if mark.line_break != Break::Continuation && self.brackets.is_empty() {
            self.statement_indent = self.line_indent;
        }
        if let Some(last) = mark.last.filter(|_| !is_flat) {
            self.choose_height(position, token, last);
        }
        self.after_tall_block = mark.shape == Shape::CloseBlock && starts_a_line;
        match mark.shape {
            Shape::OpenBlock => {
                let inner = Block { indent: self.block.indent + LEVEL, overlong_until: 0 };
                self.outer_blocks.push(std::mem::replace(&mut self.block, inner));
            }
            Shape::OpenBracket => self.brackets.push(self.line_indent),
            Shape::CloseBracket => drop(self.brackets.pop()),
            _ => {}
        }
        self.write(piece.text);
        self.broken = false;
    }

    fn comment(&mut self, position: usize, next_token: usize) {
        let piece = &self.pieces[position];
        if line_ending(piece.gap).is_some() {
            self.new_line(position, self.indent_of(next_token), true);
        } else if position > 0 {
            // The spaces before a comment at the end of a line often align it with its neighbours.
            let is_aligned =
                piece.text.starts_with("//") && piece.gap.len() > 1 && piece.gap.trim_matches(' ').is_empty();
            self.write(if is_aligned { piece.gap } else { " " });
        }
        self.write(piece.text);
    }

    fn indent_of(&self, token: usize) -> usize {
        match self.marks.get(token) {
            Some(mark) if matches!(mark.shape, Shape::OpenBlock | Shape::CloseBlock) => self.block.indent,
            Some(Mark { line_break: Break::Clause, .. }) => self.block.indent + LEVEL,
            Some(Mark { line_break: Break::Continuation | Break::Never, .. }) => {
                self.brackets.last().unwrap_or(&self.statement_indent) + CONTINUATION
            }
            _ => self.block.indent,
        }
    }

    /// Whether a label and its colon are the only tokens on their line.
    fn stands_alone(&self, position: usize) -> bool {
        let mut rest = self.pieces[position + 2..].iter();
        let next = rest.find(|piece| piece.lexeme.is_some() || line_ending(piece.gap).is_some());
        next.is_none_or(|piece| line_ending(piece.gap).is_some() || piece.text == "}")
    }

    /// Keeps the tokens up to `last` on this line if the author had them on one and they fit.
    fn choose_height(&mut self, position: usize, token: usize, last: usize) {
        if token < self.block.overlong_until {
            return;
        }
        let mut end = self.column + self.pieces[position].text.chars().count();
        for piece in &self.pieces[position + 1..] {
            if line_ending(piece.gap).or(line_ending(piece.text)).is_some() {
                return;
            }
            end += usize::from(piece.lexeme.is_none_or(|token| self.marks[token].spaced)) + piece.text.chars().count();
            if piece.lexeme == Some(last) {
                break;
            }
        }
        if end <= WIDTH {
            self.flat_until = last + 1;
        } else {
            self.block.overlong_until = last;
        }
    }

    fn new_line(&mut self, position: usize, indent: usize, may_be_blank: bool) {
        let Some(previous) = position.checked_sub(1).map(|previous| &self.pieces[previous]) else { return };
        let gap = self.pieces[position].gap;
        let opens_block = previous.lexeme.is_some_and(|token| self.marks[token].shape == Shape::OpenBlock);
        let ends_declaration = self.after_tall_block && self.outer_blocks.is_empty() && !self.broken;
        let is_blank = may_be_blank && !opens_block && (has_blank_line(gap) || ends_declaration);
        let ending = line_ending(gap).unwrap_or(self.ending);
        self.line_indent = indent.min(DEEPEST);
        self.output.extend(std::iter::repeat_n(ending, 1 + usize::from(is_blank)));
        self.output.extend(std::iter::repeat_n(' ', self.line_indent));
        (self.column, self.broken) = (self.line_indent, true);
    }

    fn write(&mut self, text: &str) {
        self.output.push_str(text);
        self.column += text.chars().count();
    }
}
