// Binary search, with no loop invariant written: every index stays inside the array, and a hit is a real one.

procedure search(values: [int]int, length: int, wanted: int) returns (index: int)
  requires length >= 0;
  ensures index == -1 || (0 <= index && index < length && values[index] == wanted);
{
  var low, high: int;
  low, high := 0, length;
  while (low < high) {
    index := (low + high) div 2;
    assert 0 <= index && index < length;
    if (values[index] == wanted) {
      return;
    } else if (values[index] < wanted) {
      low := index + 1;
    } else {
      high := index;
    }
  }
  index := -1;
}
