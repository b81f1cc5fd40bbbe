import assert from "node:assert/strict";
import { posix, win32 } from "node:path";
import { foldersAbove, isInside, shortPath } from "../../src/paths";

describe("paths", () => {
  it("tells a folder from a neighbour whose name starts the same", () => {
    assert.ok(isInside("/work", "/work/..hidden/a", posix));
    assert.ok(!isInside("/work", "/work-2/a", posix));
    assert.ok(!isInside("/work", "/work/../a", posix));
  });

  it("takes a drive letter in either case, and either slash", () => {
    assert.equal(shortPath("C:\\My Tasks\\tâche\\task.toml", ["c:/my tasks"], win32), "tâche/task.toml");
  });

  it("keeps the whole path of a file on another drive or share", () => {
    assert.equal(shortPath("D:\\tasks\\a", ["c:\\tasks"], win32), "D:\\tasks\\a");
    assert.equal(shortPath("\\\\host\\share\\a", ["c:\\"], win32), "\\\\host\\share\\a");
  });

  it("calls a task that is the workspace folder by its name", () => {
    assert.equal(shortPath("/work/word-count", ["/other", "/work/word-count"], posix), "word-count");
  });

  it("climbs to the root and stops", () => {
    assert.deepEqual([...foldersAbove("/a/b/c.yaml", posix)], ["/a/b", "/a", "/"]);
    assert.deepEqual([...foldersAbove("c:\\a\\c.yaml", win32)], ["c:\\a", "c:\\"]);
  });
});
