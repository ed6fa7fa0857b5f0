// The phase graph, or the control-flow graph of the procedure under the cursor.

import path from "node:path";
import * as vscode from "vscode";
import { cursorTarget, type Target } from "./documents";
import type { GraphView } from "./messages";
import { Panel } from "./panel";
import type { GraphFormat, GraphRequest } from "./protocol";
import type { Results } from "./results";
import type { Server } from "./server";
import { componentName } from "./traces";

const FORMATS: Record<string, GraphFormat> = { svg: "svg", dot: "dot", mmd: "mermaid", json: "json" };
/** The entries of the list before the components. */
const MODES = ["Follow the cursor", "Phase graph"];

export class GraphPanel extends Panel<GraphView> {
  protected readonly page = "graph";
  protected readonly heading = "Graph";
  /** The phases of each cyclic component, as last listed. */
  private components: string[][] = [];
  /** A phase of the component that was picked from the list. */
  private component: string | undefined;
  /** To the whole phase graph, wherever the cursor is. */
  private isPinned = false;
  private picture: GraphView["picture"];

  constructor(
    context: vscode.ExtensionContext,
    results: Results,
    private readonly server: Server,
  ) {
    super(context, results);
    context.subscriptions.push(
      vscode.window.onDidChangeTextEditorSelection(({ textEditor, kind }) => {
        // A click in the picture moves the cursor too, and must not change the picture.
        const { Keyboard, Mouse } = vscode.TextEditorSelectionChangeKind;
        const target = kind === Keyboard || kind === Mouse ? cursorTarget(textEditor) : undefined;
        if (target !== undefined && target.line !== this.target?.line) this.follow(target);
      }),
    );
  }

  async export(target: Target): Promise<void> {
    const { document } = target;
    const suggested = document.uri.with({ path: document.uri.path.replace(/(\.\w+)?$/, ".svg") });
    const destination = await vscode.window.showSaveDialog({
      defaultUri: document.isUntitled ? undefined : suggested,
      filters: { SVG: ["svg"], Graphviz: ["dot"], Mermaid: ["mmd"], JSON: ["json"] },
    });
    if (destination === undefined) return;
    const format = FORMATS[path.extname(destination.path).slice(1).toLowerCase()];
    if (format === undefined) throw new Error("End the file's name in .svg, .dot, .mmd or .json.");
    const { content } = await this.server.graph(this.request(target, format));
    await vscode.workspace.fs.writeFile(destination, Buffer.from(content));
  }

  protected override follow(target: Target): void {
    if (target.document !== this.target?.document) {
      this.component = this.picture = undefined;
      this.components = [];
    }
    super.follow(target);
  }

  protected async view(target: Target): Promise<GraphView> {
    const report = this.results.current(target.document);
    if (report !== undefined && report.verdict !== "invalid") this.components = report.sccs.map(({ phases }) => phases);
    const component = this.components.findIndex((phases) => phases.some((phase) => phase === this.component));
    if (component < 0) this.component = undefined;
    const chosen = component < 0 ? Number(this.isPinned) : MODES.length + component;
    const choices = target.document.languageId === "phase" ? [...MODES, ...this.components.map(componentName)] : [];
    const request = this.request(target, "svg");
    try {
      const { title, content } = await this.server.graph(request);
      const picture = { subject: `${request.uri} ${title}`, svg: content };
      if (target.document === this.target?.document) this.picture = picture;
      return { choices, chosen, picture };
    } catch (error) {
      // The last picture stays, dimmed, while the file is half typed.
      return { choices, chosen, picture: this.picture, notice: (error as Error).message };
    }
  }

  protected choose(index: number): void {
    this.isPinned = index === 1;
    this.component = this.components[index - MODES.length]?.[0];
  }

  protected act({ document, line }: Target): Thenable<unknown> {
    return vscode.commands.executeCommand("tickproof.exportGraph", document.uri, line);
  }

  private request({ document, line }: Target, format: GraphFormat): GraphRequest {
    const component = document === this.target?.document ? this.component : undefined;
    const follows = component === undefined && !(this.isPinned && document.languageId === "phase");
    return { uri: document.uri.toString(), format, component, line: follows ? line : undefined };
  }
}
