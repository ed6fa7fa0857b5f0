//! Rows as a value change dump (IEEE 1364), for waveform viewers.

use std::io::{self, Write};

use dashu_base::BitTest;
use vcd::{IdCode, TimescaleUnit, VarType};

use super::{Cell, Row, Sink, Stop, Table};
use crate::logic::{Integer, Rational, Sort, Value, Variable, VariableName};
use crate::text::Sources;

const INTEGER_WIDTH: u32 = 64;

struct Signal {
    code: IdCode,
    kind: VarType,
    width: u32,
    /// What was last written; none before the first row.
    written: Option<Option<String>>,
}

pub(super) struct Waves<W: Write> {
    writer: vcd::Writer<W>,
    phases: Signal,
    signals: Vec<Signal>,
    /// The length of a tick in units of the timescale.
    period: Rational,
    ticks: u64,
}

/// The coarsest unit that divides a tick, which is taken to be in seconds. Failing that, the coarsest of which a tick
/// has a thousand or more; times are then rounded.
fn timescale(period: &Rational) -> (TimescaleUnit, Rational) {
    use TimescaleUnit::*;
    let lengths = [S, MS, US, NS, PS, FS].map(|unit| (unit, period * Rational::from(unit.divisor())));
    let whole = lengths.iter().find(|(_, length)| length.is_int() && *length <= Rational::from(u32::MAX));
    let found = whole.or(lengths.iter().find(|(_, length)| *length >= Rational::from(1_000)));
    found.cloned().unwrap_or((FS, lengths[5].1.clone().max(Rational::ONE)))
}

/// A name that starts with `$` would read as a keyword, and an index as a bit, so either becomes an escaped identifier.
fn identifier(name: &str) -> String {
    if name.starts_with('$') || name.contains('[') { format!("\\{name}") } else { name.to_owned() }
}

impl<W: Write> Waves<W> {
    fn now(&self) -> u64 {
        (&self.period * Rational::from(self.ticks)).round().try_into().unwrap_or(u64::MAX)
    }

    pub fn new(table: &Table, output: W) -> io::Result<Waves<W>> {
        let mut writer = vcd::Writer::new(output);
        let (unit, period) = timescale(table.period.as_ref().unwrap_or(&Rational::ONE));
        writer.timescale(1, unit)?;
        writer.add_module(if table.period.is_some() { "system" } else { "procedure" })?;
        let declare = |writer: &mut vcd::Writer<W>, (kind, width), name: &str| -> io::Result<Signal> {
            Ok(Signal { code: writer.add_var(kind, width, &identifier(name), None)?, kind, width, written: None })
        };
        let phases = declare(&mut writer, (VarType::String, 1), "phases")?;
        let path = |variable: &Variable| match variable.name() {
            VariableName::State { node, variable } => (Some(node.to_string()), variable.to_string()),
            name => (None, name.to_string()),
        };
        let mut signals = Vec::new();
        for variables in table.columns.chunk_by(|first, second| path(first).0 == path(second).0) {
            let node = path(&variables[0]).0;
            node.iter().try_for_each(|node| writer.add_module(&identifier(node)))?;
            for variable in variables {
                let shape = match variable.sort() {
                    Sort::Bool => (VarType::Wire, 1),
                    Sort::BitVector(width) => (VarType::Wire, *width),
                    Sort::Int => (VarType::Integer, INTEGER_WIDTH),
                    Sort::Real => (VarType::Real, 64),
                    Sort::Enum(_) | Sort::Opaque(_) | Sort::Map(_) => (VarType::String, 1),
                };
                signals.push(declare(&mut writer, shape, &path(variable).1)?);
            }
            node.iter().try_for_each(|_| writer.upscope())?;
        }
        writer.upscope()?;
        writer.enddefinitions()?;
        Ok(Waves { writer, phases, signals, period, ticks: 0 })
    }
}

impl Signal {
    fn change(&mut self, writer: &mut vcd::Writer<impl Write>, cell: &Cell) -> io::Result<()> {
        let text = cell.exact();
        if self.written.replace(text.clone()).as_ref() == Some(&text) {
            return Ok(());
        }
        let value = if let Cell::Scalar(value) = cell { Some(value) } else { None };
        match (self.kind, value) {
            (VarType::Real, Some(Value::Real(number))) => writer.change_real(self.code, number.to_f64().value()),
            (VarType::Real, _) => writer.change_real(self.code, f64::NAN),
            (VarType::String, _) => writer.change_string(self.code, &text.unwrap_or("x".into()).replace(' ', "")),
            _ => {
                let fits = |number: &Integer| self.kind == VarType::Wire || i64::try_from(number).is_ok();
                let bits = value.and_then(Value::as_integer).filter(fits);
                let bits = bits.and_then(|number| Value::bits(number, self.width).as_integer());
                let bit = |position| bits.as_ref().map_or(vcd::Value::X, |bits| bits.bit(position).into());
                let length = bits.as_ref().map_or(1, |bits| bits.bit_len().max(1));
                match self.width {
                    1 => writer.change_scalar(self.code, bit(0)),
                    _ => writer.change_vector(self.code, (0..length).rev().map(bit)),
                }
            }
        }
    }
}

impl<W: Write> Sink for Waves<W> {
    fn row(&mut self, row: &Row) -> io::Result<()> {
        self.writer.timestamp(self.now())?;
        self.ticks += 1;
        let phases = if row.phases.is_empty() { Cell::Empty } else { Cell::Text(row.phases.join(",")) };
        self.phases.change(&mut self.writer, &phases)?;
        self.signals.iter_mut().zip(&row.cells).try_for_each(|(signal, cell)| signal.change(&mut self.writer, cell))
    }

    /// A last timestamp gives the last row its width.
    fn finish(&mut self, _: Option<&Stop>, _: &Sources) -> io::Result<()> {
        self.writer.timestamp(self.now())?;
        self.writer.flush()
    }
}
