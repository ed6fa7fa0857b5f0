// Moves an output towards its set point in limited steps, and never overshoots.

procedure ramp(start: int, goal: int) returns (output: int, steps: int)
  requires start <= goal;
  ensures output == goal;
  ensures goal - start <= 5 * steps;
{
  output, steps := start, 0;
  while (output < goal) {
    output := if goal - output < 5 then goal else output + 5;
    steps := steps + 1;
  }
}
