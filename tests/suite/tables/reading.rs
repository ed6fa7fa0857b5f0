//! How a table may be spelt, and what is said of one that cannot be read.

use super::{column, follow};

const HEATER: &str = "enum Mode { Off, Heat }
node In { var on: bool = false; var mode: Mode = Mode.Off; var level: real = 0.0; var count: int = 0; }
initial phase scan { run In; terminate; }";

#[test]
fn spreadsheets_and_controllers_may_spell_it_their_own_way() {
    for table in [
        "tick,phases,In.on,In.mode,In.level,In.count\n0,scan,true,Mode.Heat,1.5,-3\n1,scan,false,Mode.Off,0.25,1200\n",
        "\u{feff}In.on;In.mode;In.level;In.count\r\nTRUE;Heat;1,5;-3\r\nFALSE;Off;0,25;1200\r\n",
        "Log of line 3\n\nTick\tin.on\tIn.mode\tIn.level\tIn.count\n0\t1\tHEAT\t3/2\t-3.0\n\n1\t0\t0\t2.5E-01\t+1200",
        "\"In.count\", In.level ,In.mode,In.on,\n\"-3\", 1.50 ,Mode#Heat,on,\n1200,0.25,off,off,\n,,,,\n",
    ] {
        let run = follow(HEATER, table, "--format json").exits(0);
        let values = ["In.on", "In.mode", "In.level", "In.count"].map(|name| column(&run, name));
        assert_eq!(values, ["true false", "Mode.Heat Mode.Off", "1.5 0.25", "-3 1200"], "{table}");
    }
}

#[test]
fn a_bad_table_gets_its_row_and_column() {
    for (table, place, complaint) in [
        ("tick,In.levl\n0,1\n", "1:2", "did you mean `In.level`?"),
        ("tick,level\n0,1\n", "1:2", "did you mean `In.level`?"),
        ("In.on,In.on\n1,1\n", "1:2", "already has column 1"),
        ("tick,In.on\n0,1\n\n1,maybe\n", "4:2", "`maybe`"),
        ("tick,In.mode\r\n0,Off\r\n1,Haet\r\n", "3:2", "did you mean `Heat`?"),
        ("Log\r\n\r\ntick,In.on\r\n0,1\r\n\r\n1,maybe\r\n", "6:2", "`maybe`"),
        ("tick,In.on\r0,1\r1,maybe\r", "3:2", "`maybe`"),
        ("In.count\n1.5\n", "2:1", "whole number"),
        ("In.on;In.count\n1;1.200\n", "2:2", "thousands"),
        ("tick,In.on\n4,1\n4,0\n", "3:1", "ticks must rise"),
        ("In.on\n1,0\n", "2:2", "without a name"),
        ("phases\nscam\n", "2:1", "did you mean `scan`?"),
        ("", "1:1", "empty"),
    ] {
        follow(HEATER, table, "").exits(2).says(&format!("table.csv:{place}")).says(complaint);
    }
}

#[test]
fn variables_may_be_called_tick_and_phases() {
    let source =
        "node tick { var tick: int = 0; var phases: bool = false; } initial phase phases { run tick; terminate; }";
    let table = "tick,phases,tick.tick,tick.phases\n0,phases,7,true\n";
    assert_eq!(follow(source, table, "--format csv").exits(0).output, table);
}
