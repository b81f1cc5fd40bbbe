/** The tests' verbs, over the vscode API. */

import assert from "node:assert/strict";
import * as vscode from "vscode";
import { eventually } from "../support/poll";

export function uriOf(file: string): vscode.Uri {
  return vscode.Uri.joinPath(vscode.workspace.workspaceFolders?.[0]?.uri ?? assert.fail("no folder is open"), file);
}

export async function show(file: string): Promise<void> {
  await vscode.window.showTextDocument(uriOf(file), { viewColumn: vscode.ViewColumn.One, preview: false });
}

/** Edits the buffer and leaves it unsaved. */
export async function replace(file: string, old: string, replacement: string): Promise<void> {
  const document = await vscode.workspace.openTextDocument(uriOf(file));
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, rangeOf(document, old), replacement);
  assert.ok(await vscode.workspace.applyEdit(edit));
}

export function rangeOf(document: vscode.TextDocument, text: string): vscode.Range {
  const start = document.getText().indexOf(text);
  assert.notEqual(start, -1, `no "${text}" in:\n${document.getText()}`);
  return new vscode.Range(document.positionAt(start), document.positionAt(start + text.length));
}

export function findings(file: string, code: string): vscode.Diagnostic[] {
  return vscode.languages
    .getDiagnostics(uriOf(file))
    .filter((found) => (typeof found.code === "object" ? found.code.value : found.code) === code);
}

export function finding(file: string, code: string): Promise<vscode.Diagnostic> {
  return eventually(() => findings(file, code)[0] ?? assert.fail(`no ${code} in ${file}`));
}

export function findingGoes(file: string, code: string): Promise<void> {
  return eventually(() => assert.deepEqual(findings(file, code), []));
}

/** Waits until the visible preview of this name has text that matches. */
export function preview(name: string, pattern: RegExp): Promise<vscode.TextDocument> {
  return eventually(() => {
    const document = vscode.window.visibleTextEditors
      .map((editor) => editor.document)
      .find(({ uri }) => uri.scheme === "compose-overlay" && uri.path.endsWith(`/${name}`));
    assert.ok(document, `${name} is not visible`);
    assert.match(document.getText(), pattern);
    return document;
  });
}
