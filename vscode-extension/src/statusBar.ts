/** Shows the target and task of the active file, and lets the editor-title buttons appear on a job's files. */

import * as vscode from "vscode";
import { runningSummary, statusLabel, TARGET_NAMES } from "./labels";
import { shortPath } from "./paths";
import { sourceOf } from "./previews";
import type { Status } from "./protocol";
import type { Server } from "./server";
import { workspaceFolders } from "./workspace";

export function registerStatusBar(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("job", vscode.StatusBarAlignment.Right, 101);
  item.name = "Compose Overlay";
  item.command = "composeOverlay.showMenu";
  let latestUpdate = 0;

  async function statusOf({ document }: vscode.TextEditor): Promise<Status | null | undefined> {
    const source = sourceOf(document.uri);
    // A request that a restart cuts short is made again once the server is back.
    return source && server.call("status", { uri: source.toString() }).catch(() => undefined);
  }

  async function update(): Promise<void> {
    const thisUpdate = ++latestUpdate;
    const { visibleTextEditors: editors, activeTextEditor } = vscode.window;
    const statuses = await Promise.all(editors.map(statusOf));
    if (thisUpdate !== latestUpdate) return;

    const active = activeTextEditor && statuses[editors.indexOf(activeTextEditor)];
    if (active) {
      item.text = statusLabel(active);
      item.tooltip = tooltip(active);
      item.show();
    } else {
      item.hide();
    }
    // `resourcePath` is the file system's spelling in a local window, and the URI's in a remote one.
    const jobFiles = editors.flatMap(({ document: { uri } }, i) => (statuses[i] ? [uri.fsPath, uri.path] : []));
    await vscode.commands.executeCommand("setContext", "composeOverlay.jobFiles", jobFiles);
  }

  return vscode.Disposable.from(
    item,
    server.onDidChange(update),
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.window.onDidChangeVisibleTextEditors(update),
  );
}

/** A plain string, so that nothing in a path is taken for Markdown. */
function tooltip({ target, task, tasks, config, running }: Status): string {
  const shown = (file: string | null) => (file === null ? "none" : shortPath(file, workspaceFolders()));
  const lines = [`Target: ${TARGET_NAMES[target]}`, `Task: ${shown(task)}`, `Run config: ${shown(config)}`];
  if (running !== null && tasks.length > 0) lines.push(runningSummary(running, tasks.length));
  return lines.join("\n");
}
