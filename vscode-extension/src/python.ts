/** Picks the Python for this window, and tells the user when that goes wrong. */

import { homedir } from "node:os";
import * as vscode from "vscode";
import { findInterpreter } from "./interpreter";
import { pythonSetting, SECTION, workspaceFolders } from "./workspace";

export const PYTHON_SETTING = `${SECTION}.python`;

export async function choosePython(neutralFolder: string, log: vscode.LogOutputChannel): Promise<string | undefined> {
  const setting = pythonSetting();
  const { isTrusted } = vscode.workspace;
  const python = await findInterpreter(
    {
      setting,
      isTrusted,
      neutralFolder,
      workspaceFolders: workspaceFolders(),
      environment: process.env,
      home: homedir(),
    },
    (line) => log.info(line),
  );
  if (!python) {
    const orTrust = isTrusted ? "" : " A Python inside the workspace is used only once you trust the workspace.";
    void advise(
      "Compose Overlay needs Python 3.11 or newer and found none. " +
        `Install one (for example with "uv python install"), or give its path in ${PYTHON_SETTING}.${orTrust}`,
      log,
    );
    return undefined;
  }
  log.info(`Using Python ${python.version} at ${python.executable}`);
  if (setting && !python.isFromSetting) {
    void advise(`${PYTHON_SETTING} names no usable Python 3.11 or newer, so Compose Overlay uses another.`, log);
  }
  return python.executable;
}

async function advise(message: string, log: vscode.LogOutputChannel): Promise<void> {
  const actions: Record<string, () => unknown> = {
    "Open Setting": () => vscode.commands.executeCommand("workbench.action.openSettings", PYTHON_SETTING),
    "Try Again": () => vscode.commands.executeCommand("composeOverlay.restart"),
    "Show Output": () => log.show(),
  };
  log.warn(message);
  const chosen = await vscode.window.showWarningMessage(message, ...Object.keys(actions));
  if (chosen) await actions[chosen]?.();
}
