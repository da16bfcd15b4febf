// Finds the veloq-lsp program, and reads the settings that it is started with.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

/** Returns the program that the user named, else the bundled one, else the one on PATH. */
export function programPath(): string {
  const named = namedProgram("serverPath");
  if (named) return named;
  const bundled = path.join(__dirname, process.platform === "win32" ? "veloq-lsp.exe" : "veloq-lsp");
  return existsSync(bundled) ? bundled : "veloq-lsp";
}

/** Returns the server's initializationOptions. */
export function serverOptions(): object {
  return {
    untrusted: !vscode.workspace.isTrusted,
    cacheDir: cacheDir(),
    cacheSize: setting("cacheSize"),
    memoryLimit: setting("memoryLimit"),
    nsysPath: namedProgram("nsysPath"),
    codeLens: vscode.workspace.getConfiguration("veloq").get("codeLens", true),
  };
}

/** Runs one command of the program and returns its output. It rejects with what the program complained of. */
export function runProgram(args: string[], signal: AbortSignal, cwd?: string): Promise<string> {
  const env = {
    ...process.env,
    VELOQ_CACHE_DIR: cacheDir() ?? process.env.VELOQ_CACHE_DIR,
    VELOQ_NSYS: namedProgram("nsysPath") ?? process.env.VELOQ_NSYS,
  };
  return new Promise((resolve, reject) => {
    const child = execFile(programPath(), args, { signal, cwd, env }, (error, stdout, stderr) => {
      if (!error) resolve(stdout.trim());
      else reject(new Error(error.code === "ENOENT" ? "there is no such program" : stderr.trim() || error.message));
    });
    child.stdin?.end(); // A wrapper script may wait for the end of its input.
  });
}

/** In an untrusted workspace, VS Code leaves out the workspace's value of these settings. */
function setting(name: "serverPath" | "nsysPath" | "cacheDir" | "cacheSize" | "memoryLimit"): string | undefined {
  const value: unknown = vscode.workspace.getConfiguration("veloq").get(name);
  return typeof value === "string" && value.trim() !== "" ? value.trim() : undefined;
}

/** Returns the program that a setting names: by its path, or by a name to look for on PATH. */
function namedProgram(name: "serverPath" | "nsysPath"): string | undefined {
  const named = setting(name);
  return named && /[\\/]/.test(named) ? absolute(named) : named;
}

function cacheDir(): string | undefined {
  const dir = setting("cacheDir");
  return dir && absolute(dir);
}

/** A relative path starts at the workspace's folder, but never names a file of an untrusted one. */
function absolute(file: string): string {
  const folder = vscode.workspace.isTrusted ? vscode.workspace.workspaceFolders?.[0]?.uri.fsPath : undefined;
  return path.resolve(folder ?? homedir(), file.replace(/^~(?=$|[\\/])/, homedir));
}
