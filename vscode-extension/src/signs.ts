/** Cheap signs that a file belongs to a Harbor task or run. They only start the server, which then judges each file. */

import { readFile, stat } from "node:fs/promises";
import path from "node:path";
import { foldersAbove } from "./paths";

const SETTINGS_NAME = "compose-overlay.toml";
const TASK_NAME = "task.toml";
export const MARKER_NAMES = [SETTINGS_NAME, TASK_NAME];

const LARGEST_CONFIG = 256 * 1024;
const TASK_TABLE = /^\s*\[+(environment|verifier|agent|steps)[\].]/m;
const OWN_KEYS = ["compose_overlay", "harbor_environment_server", "extra_docker_compose", "n_concurrent_trials"];
const SHARED_KEYS = ["job_name", "jobs_dir", "n_attempts", "trial_name", "datasets"];

export function looksLikeRunConfig(text: string): boolean {
  if (text.length > LARGEST_CONFIG) return false;
  const has = (key: string) => new RegExp(`(^|[\\s{,])["']?${key}["']?[ \\t]*:`).test(text);
  return OWN_KEYS.some(has) || (has("agents") && SHARED_KEYS.some(has)) || (has("jobs_dir") && has("job_name"));
}

export function looksLikeCompose(text: string): boolean {
  return /^["']?services["']?[ \t]*:/m.test(text);
}

export async function isRunConfig(file: string): Promise<boolean> {
  return looksLikeRunConfig(await smallText(file));
}

/** Other tools have a `task.toml` too, so that name alone is not enough. */
export async function isMarker(file: string): Promise<boolean> {
  if (!(await exists(file))) return false;
  if (path.basename(file) === SETTINGS_NAME) return true;
  const beside = (name: string) => exists(path.join(path.dirname(file), name));
  return (await beside("instruction.md")) || (await beside("environment")) || TASK_TABLE.test(await smallText(file));
}

export async function hasMarkerAbove(file: string): Promise<boolean> {
  const places = [...foldersAbove(file)].flatMap((folder) => MARKER_NAMES.map((name) => path.join(folder, name)));
  return (await Promise.all(places.map(isMarker))).includes(true);
}

async function exists(file: string): Promise<boolean> {
  return (await stat(file).catch(() => undefined)) !== undefined;
}

async function smallText(file: string): Promise<string> {
  const found = await stat(file).catch(() => undefined);
  return found?.isFile() && found.size <= LARGEST_CONFIG ? readFile(file, "utf8").catch(() => "") : "";
}
