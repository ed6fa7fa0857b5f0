// A page beside the editor that follows one place in the source through edits.

import path from "node:path";
import * as vscode from "vscode";
import { cursorTarget, reveal, type Target } from "./documents";
import { followEdits } from "./lines";
import type { PageMessage, View } from "./messages";
import type { Results } from "./results";

const REDRAW_DELAY_MILLISECONDS = 150;

export abstract class Panel<PageView extends View> {
  protected target: Target | undefined;
  private panel: vscode.WebviewPanel | undefined;
  private timer: NodeJS.Timeout | undefined;
  private drawing = 0;
  /** The imported file that a row has opened. Following it would replace the table being read. */
  private visited: string | undefined;

  protected abstract readonly page: "graph" | "requirements" | "trace";
  protected abstract readonly heading: string;
  protected abstract view(target: Target): PageView | Promise<PageView>;
  protected abstract choose(index: number, target: Target): void;
  protected abstract act(target: Target): Thenable<unknown>;

  constructor(
    private readonly context: vscode.ExtensionContext,
    protected readonly results: Results,
  ) {
    context.subscriptions.push(
      results.onChange((document) => {
        if (document === this.target?.document) this.redraw();
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (document === this.target?.document) this.target.line = followEdits(this.target.line, contentChanges);
      }),
      vscode.workspace.onDidCloseTextDocument((document) => {
        if (document === this.target?.document) this.redraw();
      }),
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        const target = cursorTarget(editor);
        if (target === undefined || target.document === this.target?.document) return;
        if (target.document.fileName !== path.normalize(this.visited ?? "")) this.follow(target);
      }),
    );
  }

  show(target: Target): void {
    this.panel ??= this.create();
    this.panel.reveal(undefined, true);
    this.follow(target);
  }

  protected follow(target: Target): void {
    if (this.panel === undefined) return;
    this.target = target;
    this.visited = undefined;
    this.panel.title = `${this.heading}: ${path.basename(target.document.fileName)}`;
    this.redraw();
  }

  protected redraw(): void {
    clearTimeout(this.timer);
    const drawing = ++this.drawing;
    this.timer = setTimeout(() => void this.draw(drawing), REDRAW_DELAY_MILLISECONDS);
  }

  private async draw(drawing: number): Promise<void> {
    if (this.target === undefined || !this.panel?.visible) return;
    const { webview } = this.panel;
    const closed: View = { choices: [], chosen: 0, notice: "The file is closed." };
    const view = this.target.document.isClosed ? closed : await this.view(this.target);
    if (drawing === this.drawing) await webview.postMessage(view);
  }

  private create(): vscode.WebviewPanel {
    const panel = vscode.window.createWebviewPanel(
      `tickproof.${this.page}`,
      this.heading,
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, retainContextWhenHidden: true, localResourceRoots: [this.context.extensionUri] },
    );
    panel.webview.html = this.html(panel.webview);
    panel.webview.onDidReceiveMessage((message: PageMessage) => this.receive(message));
    panel.onDidChangeViewState(() => this.redraw());
    panel.onDidDispose(() => {
      this.panel = this.target = undefined;
      this.drawing++;
    });
    return panel;
  }

  private async receive(message: PageMessage): Promise<void> {
    if (this.target === undefined) return;
    if (message.type === "choose") this.choose(message.index, this.target);
    if (message.type === "choose" || message.type === "ready") this.redraw();
    // Rows of a table are walked with the keyboard, so the focus stays there.
    if (message.type === "reveal") this.visited = message.place.file;
    if (message.type === "reveal") await reveal(this.target.document, message.place, this.page !== "graph");
    if (message.type === "action") await this.act(this.target);
  }

  private html(webview: vscode.Webview): string {
    const address = (file: string): string =>
      webview.asWebviewUri(vscode.Uri.joinPath(this.context.extensionUri, file)).toString();
    // Pictures bring their own style sheet. Only the extension's own scripts run.
    const policy = `default-src 'none'; style-src ${webview.cspSource} 'unsafe-inline'; script-src ${webview.cspSource}`;
    return `<!doctype html>
      <html lang="en">
        <head>
          <meta charset="utf-8">
          <meta http-equiv="Content-Security-Policy" content="${policy}">
          <link rel="stylesheet" href="${address("media/panel.css")}">
        </head>
        <body>
          <header><select aria-label="What to show" hidden></select><nav></nav></header>
          <p id="notice" role="status" hidden></p>
          <main id="${this.page}"></main>
          <script src="${address(`dist/${this.page}.js`)}"></script>
        </body>
      </html>`;
  }
}
