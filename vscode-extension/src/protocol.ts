/** The server's own commands and notifications. */

import type { Location } from "vscode-languageclient";

export type Target = "gym" | "harbor" | "both";

/** What the server can ask us to show. We show `diff` as the two documents `before` and `after`. */
export type ViewKind = "merged" | "prompt" | "diff" | "tasks";
export type DocumentKind = Exclude<ViewKind, "diff"> | "before" | "after";

export interface Preview {
  text: string;
  /** Where each line of the text came from. */
  origins: (Location | null)[];
}

export interface Status {
  target: Target;
  task: string | null;
  tasks: string[];
  config: string | null;
  configs: string[];
  /** How many of the tasks run, once that is known. */
  running: number | null;
}

/** Null clears an earlier choice. */
export interface Choice {
  task?: string;
  target?: Target | null;
  config?: string | null;
}

export interface Commands {
  preview(argument: { uri: string; kind: DocumentKind }): Preview;
  status(argument: { uri: string }): Status | null;
  choose(argument: { uri: string } & Choice): unknown;
  useAsOverlay(argument: { uri: string }): unknown;
  checkAll(): { tasks: number; failing: number };
}

export interface ShowPreviewParams {
  uri: string;
  kind: ViewKind;
}

export const SHOW_PREVIEW = "composeOverlay/showPreview";
export const CHANGED = "composeOverlay/changed";
