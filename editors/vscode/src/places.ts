// How a table names a place.

import type { Place } from "./protocol";

/** `12` in the checked file, and `blocks.phase:12` in another. */
export function lineLabel({ file, line }: Place): string {
  return file === undefined ? String(line) : `${file.replace(/^.*[\\/]/, "")}:${line}`;
}
