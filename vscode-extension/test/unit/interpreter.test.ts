import assert from "node:assert/strict";
import path from "node:path";
import { findInterpreter, type Search } from "../../src/interpreter";
import { scratchFolder, writeFiles } from "../support/files";

const USABLE = `#!/bin/sh\necho "{\\"executable\\": \\"$0\\", \\"version\\": \\"3.12.0\\"}"\n`;
const TOO_OLD = "#!/bin/sh\necho 'Python 3.9 is older than 3.11' >&2\nexit 1\n";
const IN_VENV = "my work/.venv/bin/python";
const FROM_UV = (version: string) => `.local/share/uv/python/cpython-${version}-linux-x86_64-gnu/bin/python3`;

/** Lays out stand-ins for Pythons in a new home folder, and gives the one that is chosen. */
async function chosen(files: Record<string, string>, change: (home: string) => Partial<Search> = () => ({})) {
  const home = writeFiles(scratchFolder(), files);
  const search: Search = {
    setting: "",
    workspaceFolders: [path.join(home, "my work")],
    isTrusted: true,
    environment: { PATH: path.join(home, "bin") },
    home,
    neutralFolder: home,
    ...change(home),
  };
  const found = await findInterpreter(search, () => undefined);
  return found && path.relative(home, found.executable);
}

const usable = (...names: string[]) => Object.fromEntries(names.map((name) => [name, USABLE]));

describe("the search for a Python", () => {
  it("tries the setting, the virtual environment, PATH and uv, in that order", async () => {
    const order = ["own/python", IN_VENV, "bin/python3", FROM_UV("3.13.1")];
    for (const [i, expected] of order.entries()) {
      assert.equal(await chosen(usable(...order.slice(i)), () => ({ setting: "~/own/python" })), expected);
    }
  });

  it("takes a setting that is a command, or a path from the workspace folder", async () => {
    const files = usable("bin/python3", "bin/pypy3", "my work/env/python");
    assert.equal(await chosen(files, () => ({ setting: "pypy3" })), "bin/pypy3");
    for (const setting of ["env/python", "${workspaceFolder}/env/python"]) {
      assert.equal(await chosen(files, () => ({ setting })), "my work/env/python");
    }
  });

  it("passes over an old default for the newest beside it", async () => {
    const files = { "bin/python3": TOO_OLD, ...usable("bin/python3.9", "bin/python3.12", "bin/python3.13-config") };
    assert.equal(await chosen(files), "bin/python3.12");
  });

  it("takes uv's newest", async () => {
    assert.equal(await chosen(usable(FROM_UV("3.9.1"), FROM_UV("3.12.4"))), FROM_UV("3.12.4"));
  });

  it("finds none among programs that fail or print something else", async () => {
    assert.equal(await chosen({ "bin/python3": TOO_OLD, "bin/python": "#!/bin/sh\necho hello\n" }), undefined);
  });

  it("reaches into an untrusted workspace by no route", async () => {
    const untrusted = (home: string) => ({
      isTrusted: false,
      setting: ".venv/bin/python",
      environment: { PATH: [path.join(home, path.dirname(IN_VENV)), path.join(home, "bin")].join(path.delimiter) },
    });
    assert.equal(await chosen(usable(IN_VENV, "bin/python3"), untrusted), "bin/python3");
  });
});
