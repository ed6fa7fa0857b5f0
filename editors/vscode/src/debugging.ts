// Starts `tickproof dap`, from a lens, a command, F5 or launch.json.

import * as vscode from "vscode";
import { cursorTarget, type Target } from "./documents";
import { serverProgram } from "./executable";

type Mode = "counterexample" | "run";

function configuration({ document, line }: Target, mode: Mode): vscode.DebugConfiguration {
  const name = mode === "run" ? "Simulated run" : "Counterexample";
  const program = document.uri.fsPath;
  return { type: "tickproof", request: "launch", name, program, mode, line, stopOnEntry: mode === "run" };
}

export async function debug(target: Target, mode: Mode): Promise<void> {
  const { document } = target;
  // The adapter reads the file from disk.
  if (document.isUntitled || (document.isDirty && !(await document.save()))) {
    throw new Error("Save the file before debugging it.");
  }
  await vscode.debug.startDebugging(vscode.workspace.getWorkspaceFolder(document.uri), configuration(target, mode));
}

export function registerDebugger(context: vscode.ExtensionContext): void {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory("tickproof", {
      createDebugAdapterDescriptor: () =>
        new vscode.DebugAdapterExecutable(serverProgram(context.extensionUri), ["dap"]),
    }),
    vscode.debug.registerDebugConfigurationProvider("tickproof", {
      resolveDebugConfiguration(_folder, given) {
        // F5 without a launch.json gives an empty configuration.
        const target = cursorTarget(vscode.window.activeTextEditor);
        return given.request || target === undefined ? given : configuration(target, "counterexample");
      },
    }),
  );
}
