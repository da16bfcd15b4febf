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

export function onPath(name: string): string {
  const found = process.env.PATH?.split(path.delimiter)
    .map((dir) => path.join(dir, name))
    .find(existsSync);
  if (!found) throw new Error(`${name} is not on PATH`);
  return found;
}

export function launchBrowser(): Promise<Browser> {
  const args = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
  return chromium.launch({ executablePath: onPath("chromium"), args });
}

/** How long a test waits for anything. It is only ever used up by a failure. */
export const patience = 90_000;

/** Runs a check until it stops throwing, and returns its value. */
export async function eventually<T>(check: () => Promise<T> | T): Promise<T> {
  const deadline = Date.now() + patience;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await setTimeout(150);
  }
}
