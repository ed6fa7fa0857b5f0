use ropey::Rope;

use super::Span;

/// The unit in which columns are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

/// A line and a column, both from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// Editable text that converts between byte offsets and positions. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Document(Rope);

impl Document {
    pub fn new(text: &str) -> Document {
        Document(Rope::from_str(text))
    }

    pub fn text(&self) -> String {
        String::from(&self.0)
    }

    pub fn replace(&mut self, span: Span, text: &str) {
        let start = self.character_at(span.start);
        self.0.remove(start..self.character_at(span.end));
        self.0.insert(start, text);
    }

    pub fn position(&self, offset: u32, encoding: Encoding) -> Position {
        let character = self.character_at(offset);
        let line = self.0.char_to_line(character);
        let column = self.units_before(character, encoding) - self.units_before(self.0.line_to_char(line), encoding);
        Position { line: line as u32, column: column as u32 }
    }

    /// Line and column as people count them: from one, in characters.
    pub fn line_and_column(&self, offset: u32) -> (u32, u32) {
        let position = self.position(offset, Encoding::Utf32);
        (position.line + 1, position.column + 1)
    }

    /// A position past the end of its line or of the text means that end.
    pub fn offset(&self, position: Position, encoding: Encoding) -> u32 {
        let Some(line) = self.0.get_line(position.line as usize) else { return self.0.len_bytes() as u32 };
        let ending = line.chars_at(line.len_chars()).reversed().take_while(|c| matches!(c, '\r' | '\n')).count();
        let line = line.slice(..line.len_chars() - ending);
        let column = position.column as usize;
        let character = match encoding {
            Encoding::Utf8 => line.byte_to_char(column.min(line.len_bytes())),
            Encoding::Utf16 => line.utf16_cu_to_char(column.min(line.len_utf16_cu())),
            Encoding::Utf32 => column.min(line.len_chars()),
        };
        (self.0.line_to_byte(position.line as usize) + line.char_to_byte(character)) as u32
    }

    fn character_at(&self, offset: u32) -> usize {
        self.0.byte_to_char((offset as usize).min(self.0.len_bytes()))
    }

    fn units_before(&self, character: usize, encoding: Encoding) -> usize {
        match encoding {
            Encoding::Utf8 => self.0.char_to_byte(character),
            Encoding::Utf16 => self.0.char_to_utf16_cu(character),
            Encoding::Utf32 => character,
        }
    }
}
