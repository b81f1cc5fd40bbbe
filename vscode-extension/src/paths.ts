/** Comparing and shortening paths. `flavour` is a parameter so that Windows rules can be tested anywhere. */

import path, { type PlatformPath } from "node:path";

export function isInside(folder: string, file: string, flavour: PlatformPath = path): boolean {
  const route = flavour.relative(folder, file);
  return route.split(flavour.sep)[0] !== ".." && !flavour.isAbsolute(route);
}

/** The path from the first of `folders` that holds it, with forward slashes; otherwise the whole path. */
export function shortPath(file: string, folders: readonly string[], flavour: PlatformPath = path): string {
  const home = folders.find((folder) => isInside(folder, file, flavour));
  if (home === undefined) return file;
  return flavour.relative(home, file).replaceAll(flavour.sep, "/") || flavour.basename(file);
}

export function* foldersAbove(file: string, flavour: PlatformPath = path): Generator<string> {
  for (let below = file; flavour.dirname(below) !== below; below = flavour.dirname(below)) {
    yield flavour.dirname(below);
  }
}
