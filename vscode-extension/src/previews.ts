/** Read-only documents that the server fills, and that follow every edit. */

import path from "node:path";
import * as vscode from "vscode";
import { shortPath } from "./paths";
import { fromUriParts, PREVIEW_SCHEME, toUriParts } from "./previewAddress";
import type { DocumentKind, Preview, ViewKind } from "./protocol";
import type { Server } from "./server";
import { workspaceFolders } from "./workspace";

const NO_SERVER = "The Compose Overlay server is not running. Its output channel says why.\n";

export function registerPreviews(server: Server): vscode.Disposable {
  const outdated = new vscode.EventEmitter<vscode.Uri>();

  async function load(uri: vscode.Uri): Promise<Preview | undefined> {
    const address = fromUriParts(uri);
    await server.start();
    return address && server.call("preview", address);
  }

  return vscode.Disposable.from(
    outdated,
    vscode.workspace.registerTextDocumentContentProvider(PREVIEW_SCHEME, {
      onDidChange: outdated.event,
      provideTextDocumentContent: async (uri) => (await load(uri))?.text ?? NO_SERVER,
    }),
    vscode.languages.registerDefinitionProvider(
      { scheme: PREVIEW_SCHEME },
      {
        async provideDefinition(document, position) {
          const origin = (await load(document.uri))?.origins[position.line];
          if (!origin) return undefined;
          const { start, end } = origin.range;
          const range = new vscode.Range(start.line, start.character, end.line, end.character);
          return new vscode.Location(vscode.Uri.parse(origin.uri), range);
        },
      },
    ),
    server.onDidChange(() => {
      for (const { uri } of vscode.workspace.textDocuments) {
        if (uri.scheme === PREVIEW_SCHEME) outdated.fire(uri);
      }
    }),
    server.onDidRequestPreview(({ uri, kind }) => showPreview(vscode.Uri.parse(uri), kind)),
  );
}

export async function showPreview(source: vscode.Uri, kind: ViewKind): Promise<void> {
  const label = shortPath(source.fsPath, workspaceFolders());
  const uriOf = (part: DocumentKind) => vscode.Uri.from(toUriParts({ uri: source.toString(), kind: part }, label));
  const placement = { viewColumn: previewColumn(), preserveFocus: true, preview: false };
  if (kind === "diff") {
    const title = `Overlay changes (${path.basename(source.fsPath)})`;
    await vscode.commands.executeCommand("vscode.diff", uriOf("before"), uriOf("after"), title, placement);
  } else {
    await vscode.window.showTextDocument(uriOf(kind), placement);
  }
}

/** The file on disk that an editor stands for: its own, or the one that it previews. */
export function sourceOf(uri: vscode.Uri | undefined): vscode.Uri | undefined {
  if (!uri || uri.scheme === "file") return uri;
  const address = fromUriParts(uri);
  return address && vscode.Uri.parse(address.uri);
}

/** From a preview, the next one opens in the same column instead of splitting the window again. */
function previewColumn(): vscode.ViewColumn {
  const isInPreview = vscode.window.activeTextEditor?.document.uri.scheme === PREVIEW_SCHEME;
  return isInPreview ? vscode.ViewColumn.Active : vscode.ViewColumn.Beside;
}
