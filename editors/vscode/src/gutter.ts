// Draws the marks for proved, violated, unknown and stale results.

import * as vscode from "vscode";
import { MARK_KINDS } from "./marks";
import type { Results } from "./results";

export function showGutterMarks(context: vscode.ExtensionContext, results: Results): void {
  const decorations = MARK_KINDS.map((kind) => {
    const gutterIconPath = vscode.Uri.joinPath(context.extensionUri, "media", `${kind}.svg`);
    return { kind, type: vscode.window.createTextEditorDecorationType({ gutterIconPath, gutterIconSize: "85%" }) };
  });

  function draw(): void {
    const settings = vscode.workspace.getConfiguration("tickproof");
    // A mark takes the place where breakpoints are set.
    const shown = settings.get<boolean>("gutterMarks") && vscode.debug.activeDebugSession?.type !== "tickproof";
    for (const editor of vscode.window.visibleTextEditors) {
      for (const { kind, type } of decorations) {
        const wanted = shown && (kind !== "proved" || settings.get<boolean>("hints.proved"));
        const marks = wanted ? results.marks(editor.document).filter((mark) => mark.kind === kind) : [];
        editor.setDecorations(
          type,
          marks.map(({ line }) => new vscode.Range(line - 1, 0, line - 1, 0)),
        );
      }
    }
  }

  context.subscriptions.push(
    ...decorations.map(({ type }) => type),
    results.onChange(draw),
    vscode.window.onDidChangeVisibleTextEditors(draw),
    vscode.workspace.onDidChangeConfiguration(draw),
    vscode.debug.onDidChangeActiveDebugSession(draw),
  );
}
