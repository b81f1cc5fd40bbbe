import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

/** Tests and scripts run in the extension's folder. */
export const REPOSITORY = path.resolve("..");

const SCRATCH = realpathSync(mkdtempSync(path.join(tmpdir(), "compose-overlay-test-")));
process.once("exit", () => rmSync(SCRATCH, { recursive: true, force: true, maxRetries: 5 }));

export function scratchFolder(): string {
  return mkdtempSync(SCRATCH + path.sep);
}

/** A file that starts with `#!` becomes a program. */
export function writeFiles(folder: string, files: Record<string, string>): string {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
  return folder;
}

export function copyExample(example: "broken" | "memory", name = "my tâches 任务 #1"): string {
  const folder = path.join(scratchFolder(), name);
  cpSync(path.join(REPOSITORY, "examples", example), folder, { recursive: true });
  return folder;
}
