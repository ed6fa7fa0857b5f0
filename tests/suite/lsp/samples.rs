//! Sources that several tests use.

/// Going round needs `Gate.open` both false and true, and only `second` writes it.
pub const SPLIT_WRITES: &str = "\
node Pump { var on: bool = false; }
node Gate { var open: bool = false; }

initial phase first {
  run Pump;
  if (!Pump.on && !Gate.open) goto second;
  else terminate;
}

phase second {
  run Gate;
  if (!Pump.on && Gate.open) goto first;
  else terminate;
}
";

pub const TWO_ASSERTS: &str = "\
procedure double(x: int) returns (y: int)
  requires x >= 0;
{
  y := x + x;
  assert y >= x;
  assert y != 14;
}
";

pub const COUNTING: &str = "\
procedure count(n: int)
  requires n >= 0;
{
  var i: int;
  i := 0;
  while (i < n) {
    i := i + 1;
  }
  assert i == n;
}
";

pub const CHARGER: &str = "\
const Full: int = 3;
enum Mode { Idle, Charging }

// Stays within the bounds.
function clamp(value: int, high: int): int { if value > high then high else value }

procedure raise(before: int) returns (after: int) { after := clamp(before + 1, Full); }

node Plug { var mode: Mode = Mode.Idle; }

node Battery {
  // How full it is.
  var level: int in 0..Full = 0;
  update {
    var next: int;
    if (Plug.mode == Mode.Charging) {
      call next := raise(level);
      level := next;
    }
  }
}

initial phase sense {
  run Battery, Plug;
  if (Battery.level == Full) goto rest;
  else if (Plug.mode == Mode.Idle) goto rest;
  else terminate;
}

phase rest { terminate; }

invariant Battery.level >= 0;
";

/// Thirteen pigeons in twelve holes, which keeps a solver busy for far longer than any test runs.
pub fn hard() -> String {
    let pigeons: Vec<_> = (0..13).map(|number| format!("p{number}")).collect();
    let housed = pigeons.iter().map(|pigeon| format!("  assume 0 <= {pigeon} && {pigeon} < 12;\n"));
    let pairs = (0..13).flat_map(|one| (0..one).map(move |other| format!("p{one} == p{other}")));
    let (housed, pairs) = (housed.collect::<String>(), pairs.collect::<Vec<_>>().join(" || "));
    format!("procedure pigeons({}: int) {{\n{housed}  assert {pairs};\n}}\n", pigeons.join(", "))
}
