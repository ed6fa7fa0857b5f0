import { expect, test } from "@playwright/test";
import { readFileSync } from "node:fs";
import path from "node:path";
import { createOnigScanner, createOnigString, loadWASM } from "vscode-oniguruma";
import { INITIAL, parseRawGrammar, Registry } from "vscode-textmate";

const read = (file: string) => readFileSync(path.join(__dirname, "../..", file));

const registry = new Registry({
  onigLib: loadWASM(read("node_modules/vscode-oniguruma/release/onig.wasm")).then(() => ({
    createOnigScanner,
    createOnigString,
  })),
  loadGrammar: (scope) => {
    const file = `syntaxes/${scope.replace("source.", "")}.tmLanguage.json`;
    return Promise.resolve(parseRawGrammar(read(file).toString(), file));
  },
});

/** The innermost scope at the start of the part, or undefined for plain text. */
async function scopeOf(dialect: string, line: string, part: string) {
  const grammar = await registry.loadGrammar(`source.${dialect}`);
  const token = grammar?.tokenizeLine(line, INITIAL).tokens.find(({ endIndex }) => endIndex > line.indexOf(part));
  return token?.scopes.slice(1).at(-1);
}

const CASES = [
  ["phase", "initial phase scan {", "phase", "storage.type"],
  ["boostan", "var phase: int;", "phase", undefined],
  ["boostan", "x := a.assert;", "assert", undefined],
  ["boostan", "x := assert.a;", "assert", undefined],
  ["boostan", "procedure ULTIMATE.start()", "start", "entity.name.function"],
  ["boostan", "x := 1.5e3;", "5e3", "constant.numeric"],
  ["boostan", "x1 := 7bv32;", "1", undefined],
  ["boostan", "x1 := 7bv32;", "bv32", "constant.numeric"],
  ["boostan", 'function {:bvbuiltin "bvadd"} add();', "bvbuiltin", "entity.other.attribute-name"],
  ["phase", "var x: int in 0..12;", "..", "keyword.operator"],
  ["phase", "var x: int in 0..12;", "12", "constant.numeric"],
  ["phase", "if (Radio.up) goto send;", "up", "variable.other.property"],
  ["phase", "/* a /* b */ inside */ run", "inside", "comment.block"],
  ["phase", "/* a /* b */ inside */ run", "run", "keyword.control"],
] as const;

for (const [dialect, line, part, scope] of CASES) {
  test(`${dialect}: "${part}" in "${line}" is ${scope ?? "plain"}`, async () => {
    expect(await scopeOf(dialect, line, part)).toBe(scope);
  });
}

test("every keyword of the lexer is highlighted", async () => {
  const keywords = [
    ...read("../../src/syntax/lexer.rs")
      .toString()
      .matchAll(/"([a-z]+)" => T::/g),
  ];
  expect(keywords.length).toBeGreaterThan(40);
  for (const [, keyword = ""] of keywords) expect(await scopeOf("phase", keyword, keyword), keyword).toBeDefined();
});
