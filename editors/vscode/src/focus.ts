// Which file the user is looking at, in an editor or through a panel.

import * as vscode from "vscode";
import { cursorTarget, type Target } from "./documents";

interface Focusable {
  /** What the panel shows, while it has the focus. */
  readonly focused: Target | undefined;
  readonly onFocus: vscode.Event<void>;
}

/** A document can outlive its last tab by minutes. */
function hasTab({ uri }: vscode.TextDocument): boolean {
  const inputs = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.map(({ input }) => input));
  return inputs.some((input) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString());
}

export class Focus {
  private readonly emitter = new vscode.EventEmitter<void>();
  readonly onChange = this.emitter.event;

  constructor(
    context: vscode.ExtensionContext,
    private readonly panels: Focusable[],
  ) {
    const changed = (): void => this.emitter.fire();
    context.subscriptions.push(
      ...panels.map(({ onFocus }) => onFocus(changed)),
      vscode.window.onDidChangeActiveTextEditor(changed),
      vscode.window.tabGroups.onDidChangeTabs(changed),
      vscode.workspace.onDidOpenTextDocument(changed),
    );
  }

  get target(): Target | undefined {
    const shown = this.panels.map(({ focused }) => focused).find(Boolean);
    if (shown !== undefined) return hasTab(shown.document) ? { ...shown } : undefined;
    return cursorTarget(vscode.window.activeTextEditor);
  }
}
