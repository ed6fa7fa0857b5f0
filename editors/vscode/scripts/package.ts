// Builds a .vsix for this platform that carries the server and Z3.

import { createVSIX } from "@vscode/vsce";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, realpathSync, rmSync } from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import "./bundle";

const root = path.resolve(__dirname, "..");
const repository = path.resolve(root, "../..");

function output(program: string, args: string[]): string {
  // A Z3 chosen for this shell would hide which library the packaged server finds by itself.
  const env = program === "cargo" ? process.env : { ...process.env, TICKPROOF_Z3: undefined };
  const stdio = ["ignore", "pipe", "inherit"] as const;
  return execFileSync(program, args, { cwd: repository, env, encoding: "utf8", stdio: [...stdio] }).trim();
}

function buildServer(): string {
  output("cargo", ["build", "--release", "--locked"]);
  const metadata = output("cargo", ["metadata", "--no-deps", "--format-version", "1"]);
  const { target_directory } = JSON.parse(metadata) as { target_directory: string };
  return path.join(target_directory, "release", process.platform === "win32" ? "tickproof.exe" : "tickproof");
}

function stageServer(binary: string): void {
  const folder = path.join(root, "server");
  const server = path.join(folder, process.platform === "win32" ? "tickproof.exe" : "tickproof");
  const linked = output(binary, ["z3-library"]);
  // The loader asks for the name with the version in it.
  const library = path.join(folder, path.basename(linked));
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  copyFileSync(binary, server);
  copyFileSync(linked, library);
  if (process.platform === "linux") output("strip", ["--strip-debug", server]);
  const found = output(server, ["z3-library"]);
  if (realpathSync(found) !== realpathSync(library)) {
    throw new Error(`the packaged server uses ${found}, not the Z3 beside it`);
  }
}

async function main(): Promise<void> {
  const { values } = parseArgs({ options: { binary: { type: "string" }, out: { type: "string" } } });
  // npm runs scripts in the package's folder; paths on the command line are relative to the user's.
  const fromCaller = (name: string): string => path.resolve(process.env.INIT_CWD ?? ".", name);
  const binary = values.binary ?? process.env.TICKPROOF_BINARY;
  stageServer(binary ? fromCaller(binary) : buildServer());
  for (const licence of readdirSync(repository).filter((name) => name.startsWith("LICENSE"))) {
    copyFileSync(path.join(repository, licence), path.join(root, "dist", licence));
  }
  await createVSIX({
    cwd: root,
    packagePath: values.out ? fromCaller(values.out) : path.join(root, "tickproof.vsix"),
    target: `${process.platform}-${process.arch}`,
    dependencies: false,
    allowMissingRepository: true,
    skipLicense: true,
  });
}

main().catch((error: unknown) => {
  console.error(`Could not package the extension: ${error instanceof Error ? error.message : String(error)}`);
  console.error("Usage: npm run package -- [--binary PATH] [--out FILE.vsix]. Without --binary it needs cargo.");
  process.exitCode = 1;
});
