import { existsSync, readdirSync } from "node:fs";
import * as path from "node:path";
import { setTimeout } from "node:timers/promises";
import { type Browser, chromium } from "playwright-core";

/** The repository's root, seen from the compiled tests in out/. */
export const root = path.resolve(__dirname, "../../..");

/** The program that `make dist` bundled with the extension. */
export const program = path.join(root, "editors/vscode/dist/veloq-lsp");

export function vsix(): string {
  const dist = path.join(root, "dist");
  const name = existsSync(dist) && readdirSync(dist).find((file) => file.endsWith(".vsix"));
  if (!name) throw new Error("there is no extension in dist/; run make dist");
  return path.join(dist, name);
}

export function launchBrowser(): Promise<Browser> {
  const executablePath = process.env.PATH?.split(path.delimiter)
    .map((dir) => path.join(dir, "chromium"))
    .find(existsSync);
  if (!executablePath) throw new Error("chromium is not on PATH");
  const args = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
  return chromium.launch({ executablePath, args });
}

/** How long a test waits for anything. It is only ever used up by a failure. */
export const patience = 60_000;

/** Runs a check until it stops throwing, and returns its value. */
export async function eventually<T>(check: () => Promise<T> | T): Promise<T> {
  for (const deadline = Date.now() + patience; ; await setTimeout(150)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
