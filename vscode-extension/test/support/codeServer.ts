/** A new code-server with the built package installed, on loopback, with nothing of this machine's set-up. */

import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import path from "node:path";
import { REPOSITORY, scratchFolder, writeFiles } from "./files";
import { eventually } from "./poll";

const PREFIX = path.join(REPOSITORY, ".tools", "editors");
// The `code-server` script splits its arguments at spaces, so its own Node is called directly.
const NODE = path.join(PREFIX, "bin", "node");
const ENTRY = path.join(PREFIX, "share", "code-server", "out", "node", "entry.js");
export const PYTHON = path.join(REPOSITORY, ".tools", "python-newest", "bin", "python3");

const QUIET_SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.enableExperiments": false,
  "workbench.quickOpen.closeOnFocusLost": false,
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoUpdate": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "chat.disableAIFeatures": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "security.workspace.trust.startupPrompt": "never",
};

export interface Options {
  isRestricted?: boolean;
  hasPython?: boolean;
  settings?: object;
}

export class CodeServer {
  private constructor(
    private readonly child: ChildProcess,
    private readonly home: string,
    readonly authority: string,
  ) {}

  static async start({ isRestricted = false, hasPython = true, settings }: Options = {}): Promise<CodeServer> {
    const home = writeFiles(scratchFolder(), {
      "user/User/settings.json": JSON.stringify({ ...QUIET_SETTINGS, ...settings }),
    });
    const bin = path.join(home, "bin");
    mkdirSync(bin);
    if (hasPython) symlinkSync(PYTHON, path.join(bin, "python3"));
    // VSCODE_CLI stops VS Code from asking a login shell for a fuller PATH.
    const env = { HOME: home, PATH: bin, LANG: "C.UTF-8", VSCODE_CLI: "1", EXTENSIONS_GALLERY: "{}" };
    const common = [ENTRY, "--user-data-dir", `${home}/user`, "--extensions-dir", `${home}/extensions`];
    const vsix = path.join(REPOSITORY, "dist", "compose-overlay.vsix");
    execFileSync(NODE, [...common, "--install-extension", vsix], { env });

    const flags = [
      ...["--bind-addr", "127.0.0.1:0", "--auth", "none", "--reconnection-grace-time", "30"],
      ...["--disable-telemetry", "--disable-update-check", "--disable-proxy", "--disable-getting-started-override"],
      ...(isRestricted ? [] : ["--disable-workspace-trust"]),
    ];
    const child = spawn(NODE, [...common, ...flags], { env, detached: true });
    process.prependOnceListener("exit", () => endGroup(child));
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (output += String(data)));
    const authority = await eventually(
      () => /listening on http:\/\/(127\.0\.0\.1:\d+)/.exec(output)?.[1] ?? assert.fail(output),
    );
    return new CodeServer(child, home, authority);
  }

  /** All that every window has written to the log of this name. */
  log(name: string): string {
    const folder = path.join(this.home, "user", "logs");
    return readdirSync(folder, { recursive: true, encoding: "utf8" })
      .filter((file) => path.basename(file) === `${name}.log`)
      .map((file) => readFileSync(path.join(folder, file), "utf8"))
      .join("");
  }

  async stop(): Promise<void> {
    if (endGroup(this.child)) await once(this.child, "exit");
  }
}

/** The extension host outlives its window, so the whole process group is ended. */
function endGroup({ pid, exitCode, signalCode }: ChildProcess): boolean {
  return pid !== undefined && exitCode === null && signalCode === null && process.kill(-pid, "SIGKILL");
}
