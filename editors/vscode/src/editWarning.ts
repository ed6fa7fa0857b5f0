// The debugger steps through the text that it was started on, so an edit puts its lines out of step.

import path from "node:path";
import * as vscode from "vscode";
import { isServed } from "./documents";
import { Notice } from "./notice";

export function warnOfEditsWhileDebugging(context: vscode.ExtensionContext): void {
  const notice = new Notice();
  let warned: vscode.DebugSession | undefined;
  context.subscriptions.push(
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      const session = vscode.debug.activeDebugSession;
      if (session?.type !== "tickproof" || session === warned || contentChanges.length === 0) return;
      // Any other system may be one that the program imports.
      const mayBeImported = isServed(document) && document.languageId === "phase";
      const program = String(session.configuration.program);
      if (document.uri.fsPath !== program && !(mayBeImported && program.endsWith(".phase"))) return;
      warned = session;
      const message = `${path.basename(document.fileName)} has changed. The debugger still steps through the old text.`;
      notice.show(message, { "Stop Debugging": "workbench.action.debug.stop" });
    }),
    vscode.debug.onDidTerminateDebugSession((session) => {
      if (session === warned) notice.hide();
    }),
  );
}
