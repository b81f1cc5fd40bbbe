/** The words of the status bar, the pickers and the messages. */

import path from "node:path";
import type { Status, Target } from "./protocol";

export const TARGET_NAMES: Record<Target, string> = { gym: "Gym", harbor: "Harbor", both: "Gym and Harbor" };

/** Labels draw `$(name)` as an icon, which a user's file name must not become. */
export function literal(text: string): string {
  return text.replace(/\$\([\w~-]+\)/g, "\\$&").replace(/[\r\n]+/g, " ");
}

export function statusLabel({ target, task }: Status): string {
  return `$(layers) ${TARGET_NAMES[target]} · ${task === null ? "no task" : literal(path.basename(task))}`;
}

export function runningSummary(running: number, tasks: number): string {
  return `${running} of ${tasks} ${tasks === 1 ? "task" : "tasks"} will run`;
}
