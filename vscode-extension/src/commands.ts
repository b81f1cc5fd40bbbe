/** The commands of the palette, the editor title and the explorer. */

import * as vscode from "vscode";
import { runningSummary } from "./labels";
import { pickAction, pickConfig, pickTarget, pickTask } from "./pickers";
import { showPreview, sourceOf } from "./previews";
import type { Choice, Status, ViewKind } from "./protocol";
import type { Server } from "./server";

type Handler = (clicked?: unknown) => unknown;

export function registerCommands(server: Server, log: vscode.LogOutputChannel): vscode.Disposable {
  const onFile = (act: (file: vscode.Uri) => Promise<unknown>): Handler => {
    return async (clicked) => {
      const file = sourceOf(clicked instanceof vscode.Uri ? clicked : vscode.window.activeTextEditor?.document.uri);
      if (!file) inform("Open a task's file, an overlay or a run config first.");
      else if (await server.ensureRunning()) await act(file);
    };
  };
  const onJob = (act: (status: Status, file: vscode.Uri) => Promise<unknown>) =>
    onFile(async (file) => {
      const status = await server.call("status", { uri: file.toString() });
      if (status) await act(status, file);
      else inform('This file belongs to no task or job. If it is an overlay, run "Use as Overlay".');
    });
  const preview = (kind: ViewKind) => onFile((file) => showPreview(file, kind));
  const choose = (pick: (status: Status) => Promise<Choice | undefined>) =>
    onJob(async (status, file) => {
      const choice = await pick(status);
      if (choice) await server.call("choose", { uri: file.toString(), ...choice });
    });

  const handlers: Record<string, Handler> = {
    previewMerged: preview("merged"),
    previewPrompt: preview("prompt"),
    previewChanges: preview("diff"),
    showFailingTasks: preview("tasks"),
    chooseTask: choose(pickTask),
    chooseTarget: choose(pickTarget),
    chooseConfig: choose(pickConfig),
    showMenu: onJob(async (status, file) => {
      const command = await pickAction(status);
      if (command) await vscode.commands.executeCommand(command, file);
    }),
    useAsOverlay: onFile((file) => server.call("useAsOverlay", { uri: file.toString() })),
    checkAll: () => checkAll(server),
    restart: () => server.restart(),
    showOutput: () => log.show(),
  };
  return vscode.Disposable.from(
    ...Object.entries(handlers).map(([name, run]) => vscode.commands.registerCommand(`composeOverlay.${name}`, run)),
  );
}

async function checkAll(server: Server): Promise<void> {
  const result = (await server.ensureRunning()) && (await server.call("checkAll"));
  if (!result) return;
  const { tasks, failing } = result;
  inform(tasks === 0 ? "There is no task in this workspace." : `${runningSummary(tasks - failing, tasks)}.`);
  if (failing > 0) await vscode.commands.executeCommand("workbench.panel.markers.view.focus");
}

function inform(message: string): void {
  void vscode.window.showInformationMessage(message);
}
