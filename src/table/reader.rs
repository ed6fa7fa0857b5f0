//! Reads a table row by row, as `run` or a spreadsheet has saved it.

use std::io::{Read, Seek};

use csv::{ByteRecord, ReaderBuilder};

use super::cells::{Entry, Given};
use super::columns::Columns;
use crate::text::{closest, excerpt};
use csv::Terminator;

const SEPARATORS: [u8; 3] = *b",;\t";
/// A header is looked for among so many rows.
const MOST_TITLES: usize = 50;
const LAST_TICK: usize = 1_000_000_000;

/// Why a table cannot be read. Rows and columns count from one.
#[derive(Debug)]
pub struct TableError {
    pub row: u64,
    pub column: usize,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Heading {
    Blank,
    Tick,
    Phases,
    Column(usize),
}

pub struct Reader<'a, R> {
    columns: &'a Columns<'a>,
    rows: csv::Reader<R>,
    record: ByteRecord,
    headings: Vec<Heading>,
    has_decimal_commas: bool,
    /// None before the first row.
    next_tick: Option<usize>,
    /// Columns whose cells cannot be compared.
    pub ignored: Vec<&'a str>,
}

fn rows<R: Read>(source: R, separator: u8, ending: Terminator) -> csv::Reader<R> {
    ReaderBuilder::new().terminator(ending).delimiter(separator).has_headers(false).flexible(true).from_reader(source)
}

fn texts(record: &ByteRecord) -> impl Iterator<Item = std::borrow::Cow<'_, str>> {
    record.iter().map(String::from_utf8_lossy)
}

fn heading(columns: &Columns, text: &str) -> Option<Heading> {
    match text.trim() {
        "" => Some(Heading::Blank),
        name if name.eq_ignore_ascii_case("tick") => Some(Heading::Tick),
        name if name.eq_ignore_ascii_case("phases") => Some(Heading::Phases),
        name => columns.find(name).map(Heading::Column),
    }
}

impl<'a, R: Read + Seek> Reader<'a, R> {
    /// The header is the first row that, cut at one of the separators, names the most columns.
    pub fn new(columns: &'a Columns<'a>, mut source: R) -> Result<Reader<'a, R>, TableError> {
        let whole = |message: String| TableError { row: 1, column: 1, message };
        let mut start = Vec::new();
        (&mut source)
            .take(1 << 20)
            .read_to_end(&mut start)
            .and_then(|_| source.rewind())
            .map_err(|error| whole(error.to_string()))?;
        // A row that ended at its carriage return would be counted before its line feed.
        let ending = if start.contains(&b'\n') { Terminator::Any(b'\n') } else { Terminator::CRLF };
        let mut best: Option<(usize, u8, usize)> = None;
        for separator in SEPARATORS {
            let first = rows((&mut source).take(1 << 24), separator, ending).into_byte_records().take(MOST_TITLES);
            for (position, record) in first.map_while(Result::ok).enumerate() {
                let worth = |text: &str| match heading(columns, text) {
                    Some(Heading::Blank) => 0,
                    Some(_) => 4,
                    None => 2 * usize::from(record.len() < 1_000 && columns.nearest(text.trim()).is_some()),
                };
                let is_filled = texts(&record).any(|text| !text.trim().is_empty());
                let worth = usize::from(is_filled) + texts(&record).map(|text| worth(&text)).sum::<usize>();
                best = best.filter(|(most, ..)| *most >= worth).or(Some((worth, separator, position)));
                if worth > 4 * record.len().max(2) {
                    break;
                }
            }
            source.rewind().map_err(|error| whole(error.to_string()))?;
        }
        let (_, separator, position) =
            best.filter(|(worth, ..)| *worth > 0).ok_or_else(|| whole("the table is empty".into()))?;
        let (record, headings, ignored) = Default::default();
        let (rows, has_decimal_commas) = (rows(source, separator, ending), separator != b',');
        let mut reader = Reader { columns, rows, record, headings, has_decimal_commas, next_tick: None, ignored };
        (0..=position).try_for_each(|_| reader.advance().map(drop))?;
        reader.read_header()?;
        Ok(reader)
    }

    fn error(&self, position: usize, message: String) -> TableError {
        TableError { row: self.row(), column: position + 1, message }
    }

    /// Blank lines before a record belong to it, so its line is counted from its end.
    fn row(&self) -> u64 {
        let (first, next) = (self.record.position().map_or(1, csv::Position::line), self.rows.position().line());
        first.max(next.saturating_sub(u64::from(!self.rows.is_done()))).max(self.rows.position().record())
    }

    fn advance(&mut self) -> Result<bool, TableError> {
        self.rows.read_byte_record(&mut self.record).map_err(|error| self.error(0, error.to_string()))
    }

    fn read_header(&mut self) -> Result<(), TableError> {
        if self.record.as_slice().contains(&0) {
            return Err(
                self.error(0, "the table has NUL bytes, so it is binary or UTF-16; save it as CSV in UTF-8".into())
            );
        }
        for (position, text) in texts(&self.record).enumerate() {
            let found =
                heading(self.columns, &text).ok_or_else(|| self.error(position, self.columns.unknown(text.trim())))?;
            if let Some(first) = self.headings.iter().position(|known| *known == found && found != Heading::Blank) {
                return Err(self.error(position, format!("`{}` already has column {}", text.trim(), first + 1)));
            }
            self.headings.push(found);
        }
        let columns = self
            .headings
            .iter()
            .filter_map(|it| if let Heading::Column(at) = it { Some(&self.columns.all[*at]) } else { None });
        self.ignored = columns.filter(|column| column.subject.sort().as_map().is_some()).map(|it| &*it.name).collect();
        Ok(())
    }

    fn tick(&self, text: &str) -> Result<Option<usize>, String> {
        let least = self.next_tick.unwrap_or(0);
        match text.strip_suffix(".0").unwrap_or(text).parse() {
            _ if text.eq_ignore_ascii_case("start") && self.next_tick.is_none() => Ok(None),
            Ok(tick) if tick < least => Err(format!("tick {tick} comes after tick {}; ticks must rise", least - 1)),
            Ok(tick @ ..=LAST_TICK) => Ok(Some(tick)),
            Ok(_) => Err("a table ends by tick 1,000,000,000".into()),
            Err(_) => Err(format!("`{}` is not a tick; they are numbered 0, 1, 2 and so on", excerpt(text))),
        }
    }

    fn phases(&self, text: &str) -> Result<Vec<u32>, String> {
        let (system, names) = (self.columns.system, || self.columns.system.phases.iter().map(|phase| &*phase.name));
        let phase = |name: &str| {
            let found = system.phase_named(name).or_else(|| names().position(|own| own.eq_ignore_ascii_case(name)));
            found.map(|at| at as u32).ok_or_else(|| {
                let advice = closest(name, names()).map(|meant| format!("; did you mean `{meant}`?"));
                format!("the system has no phase `{}`{}", excerpt(name), advice.unwrap_or_default())
            })
        };
        text.split_whitespace().map(phase).collect()
    }

    /// None at the end. Empty rows count for nothing.
    pub fn entry(&mut self) -> Result<Option<Entry>, TableError> {
        while self.advance()? {
            let mut entry = Entry { tick: Some(self.next_tick.unwrap_or(0)), row: self.row(), ..Entry::default() };
            let mut is_empty = true;
            entry.cells.reserve(self.headings.len());
            for (position, text) in texts(&self.record).enumerate().filter(|(_, text)| !text.trim().is_empty()) {
                let (text, located) = (text.trim(), |message| self.error(position, message));
                match self.headings.get(position).copied().unwrap_or(Heading::Blank) {
                    Heading::Blank => {
                        return Err(located(format!("`{}` stands in a column without a name", excerpt(text))));
                    }
                    Heading::Tick => entry.tick = self.tick(text).map_err(located)?,
                    Heading::Phases => entry.phases = Some(self.phases(text).map_err(located)?),
                    Heading::Column(at) if self.columns.all[at].subject.sort().as_map().is_some() => {}
                    Heading::Column(at) => {
                        let column = &self.columns.all[at];
                        let given = Given::parse(text, column, self.has_decimal_commas);
                        entry.cells.push((at, given.map_err(|why| located(format!("in `{}`, {why}", column.name)))?));
                    }
                }
                is_empty = false;
            }
            if !is_empty {
                entry.cells.sort_by_key(|(column, _)| *column);
                self.next_tick = Some(entry.tick.map_or(0, |tick| tick + 1));
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }
}
