/** The open folders and their settings. */

import * as vscode from "vscode";

export const SECTION = "composeOverlay";

export function workspaceFolders(): string[] {
  return (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
}

/** VS Code leaves out the workspace's value while it is untrusted: see `restrictedConfigurations`. */
export function pythonSetting(): string {
  return firstFolderSettings().get("python", "").trim();
}

export function firstFolderSettings(): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration(SECTION, vscode.workspace.workspaceFolders?.[0]);
}

/** The user's own settings do not count, since they hold in unrelated workspaces too. */
export function settingsNameAJob(): boolean {
  return (vscode.workspace.workspaceFolders ?? []).some((folder) =>
    ["configs", "overlays"].some((key) => {
      const values = vscode.workspace.getConfiguration(SECTION, folder).inspect<string[]>(key);
      return Boolean((values?.workspaceFolderValue ?? values?.workspaceValue)?.length);
    }),
  );
}
