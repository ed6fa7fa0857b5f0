// Which `tickproof` program to run.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";

export const PATH_SETTING = "tickproof.server.path";

export function serverProgram(extension: vscode.Uri): string {
  const chosen = vscode.workspace.getConfiguration().get(PATH_SETTING, "").trim();
  if (chosen.startsWith("~/")) return path.join(homedir(), chosen.slice(2));
  if (/[\\/]/.test(chosen)) return path.resolve(vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? "", chosen);
  if (chosen !== "") return chosen;
  const bundled = path.join(extension.fsPath, "server", process.platform === "win32" ? "tickproof.exe" : "tickproof");
  return existsSync(bundled) ? bundled : "tickproof";
}

/** Why the program cannot serve, or undefined if it can. */
export async function findFault(program: string): Promise<string | undefined> {
  try {
    const { stdout } = await promisify(execFile)(program, ["--version"], { timeout: 30_000 });
    return stdout.startsWith("tickproof") ? undefined : "is not Tickproof";
  } catch (error) {
    const { code, signal, stderr } = error as { code?: string | number | null; signal?: string; stderr?: string };
    if (code === "ENOENT") return "was not found";
    if (code === "EACCES") return "is not executable";
    return `does not run (${stderr?.trim().split("\n")[0] || String(code ?? signal)})`;
  }
}
