/** Finds a Python that can run the bundled server. */

import { execFile } from "node:child_process";
import { readdir } from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";
import { isInside } from "./paths";

export interface Search {
  setting: string;
  workspaceFolders: readonly string[];
  isTrusted: boolean;
  environment: NodeJS.ProcessEnv;
  home: string;
  /** Where to try candidates: outside the workspace, since pyenv's shims obey a `.python-version` there. */
  neutralFolder: string;
}

export interface Interpreter {
  executable: string;
  version: string;
  isFromSetting: boolean;
}

/** Keeps out the environment's PYTHON* variables, the working folder and every installed package. */
export const ISOLATION_FLAGS = ["-I", "-S"];

const IS_WINDOWS = process.platform === "win32";
const PYTHON_NAME = IS_WINDOWS ? /^(python(3(\.\d+)?)?|py)\.exe$/i : /^python(3(\.\d+)?)?$/;
const PROBE_TIMEOUT_MS = 20_000;
const PROBE = `
import json, sys
if sys.version_info < (3, 11): sys.exit("Python %d.%d is older than 3.11" % sys.version_info[:2])
print(json.dumps({"executable": sys.executable, "version": sys.version.split()[0]}))`;

export async function findInterpreter(search: Search, log: (line: string) => void): Promise<Interpreter | undefined> {
  const configured = await fromSetting(search);
  for await (const candidate of candidates(search, configured)) {
    try {
      return { ...(await probe(candidate, search)), isFromSetting: configured.includes(candidate) };
    } catch (error) {
      const { stderr, code } = error as { stderr?: string; code?: string | number };
      log(`Passing over ${candidate}: ${stderr?.trim() || String(code ?? error)}`);
    }
  }
  return undefined;
}

async function probe(candidate: string, search: Search): Promise<Omit<Interpreter, "isFromSetting">> {
  const options = { cwd: search.neutralFolder, env: search.environment, timeout: PROBE_TIMEOUT_MS, windowsHide: true };
  const { stdout } = await promisify(execFile)(candidate, [...ISOLATION_FLAGS, "-c", PROBE], options);
  return JSON.parse(stdout) as Omit<Interpreter, "isFromSetting">;
}

async function* candidates(search: Search, configured: string[]): AsyncGenerator<string> {
  yield* configured;
  for (const folder of [...virtualEnvironmentFolders(search), ...pathFolders(search)]) {
    yield* await pythonsIn(folder);
  }
  for (const folder of await uvFolders(search)) {
    yield* await pythonsIn(folder);
  }
}

async function fromSetting(search: Search): Promise<string[]> {
  const setting = search.setting.replace(/^~(?=[/\\])/, () => search.home);
  if (!setting) return [];
  if (path.isAbsolute(setting)) return [setting];
  if (/[/\\]/.test(setting)) {
    const relative = setting.replace(/^\$\{workspaceFolder\}/, ".");
    return search.isTrusted ? search.workspaceFolders.map((folder) => path.resolve(folder, relative)) : [];
  }
  const files = await Promise.all(pathFolders(search).map(filesIn));
  return files.flat().filter((file) => [setting, `${setting}.exe`].includes(path.basename(file)));
}

function virtualEnvironmentFolders(search: Search): string[] {
  return (search.isTrusted ? search.workspaceFolders : []).flatMap((folder) =>
    [".venv", "venv"].map((name) => path.join(folder, name, IS_WINDOWS ? "Scripts" : "bin")),
  );
}

function pathFolders(search: Search): string[] {
  return [...new Set(search.environment.PATH?.split(path.delimiter))].filter((folder) => mayRunFrom(folder, search));
}

async function uvFolders(search: Search): Promise<string[]> {
  const { UV_PYTHON_INSTALL_DIR, XDG_DATA_HOME, APPDATA } = search.environment;
  const data = (IS_WINDOWS ? APPDATA : XDG_DATA_HOME) || path.join(search.home, ".local", "share");
  const installs = await filesIn(UV_PYTHON_INSTALL_DIR || path.join(data, "uv", "python"));
  return installs
    .sort(newestFirst)
    .map((install) => (IS_WINDOWS ? install : path.join(install, "bin")))
    .filter((folder) => mayRunFrom(folder, search));
}

function mayRunFrom(folder: string, search: Search): boolean {
  const isInWorkspace = search.workspaceFolders.some((root) => isInside(root, folder));
  return path.isAbsolute(folder) && (search.isTrusted || !isInWorkspace);
}

/** The folder's default Python first, then those that are named after a version. */
async function pythonsIn(folder: string): Promise<string[]> {
  const hasVersion = (file: string) => Number(/3\.\d/.test(path.basename(file)));
  return (await filesIn(folder))
    .filter((file) => PYTHON_NAME.test(path.basename(file)))
    .sort((a, b) => hasVersion(a) - hasVersion(b) || newestFirst(a, b));
}

function newestFirst(a: string, b: string): number {
  return b.localeCompare(a, "en", { numeric: true });
}

async function filesIn(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(() => [])).map((name) => path.join(folder, name));
}
