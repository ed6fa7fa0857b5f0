// Keeps a remembered line on its text while the document is edited.

interface Position {
  line: number;
  character: number;
}

/** As VS Code reports it, counting from 0. */
export interface Edit {
  range: { start: Position; end: Position };
  text: string;
}

/** Takes and returns a line counted from 1. A line that an edit removes lands where the edit starts. */
export function followEdits(line: number, edits: readonly Edit[]): number {
  let index = line - 1;
  for (const { range, text } of edits) {
    const below = index > range.end.line;
    const pushed = index === range.end.line && (range.end.character === 0 || index > range.start.line);
    if (below || pushed) index += text.split("\n").length - 1 - (range.end.line - range.start.line);
    else index = Math.min(index, range.start.line);
  }
  return index + 1;
}
