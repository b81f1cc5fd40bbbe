import assert from "node:assert/strict";
import path from "node:path";
import { hasMarkerAbove, isMarker, isRunConfig, looksLikeRunConfig } from "../../src/signs";
import { REPOSITORY, scratchFolder, writeFiles } from "../support/files";

describe("signs of a job", () => {
  it("knows Gym's and Harbor's run configs", async () => {
    assert.ok(await isRunConfig(path.join(REPOSITORY, "examples/memory/run.yaml")));
    assert.ok(looksLikeRunConfig("agents:\n  - name: oracle\ndatasets:\n  - path: tasks\n"));
    assert.ok(looksLikeRunConfig('{"environment":{"extra_docker_compose":["a.yaml"]}}'));
  });

  it("is not fooled by other tools' YAML", () => {
    assert.ok(!looksLikeRunConfig("scrape_configs:\n  - job_name: node\n"));
    assert.ok(!looksLikeRunConfig("agents:\n  queue: default\nsteps: []\n"));
    assert.ok(!looksLikeRunConfig("datasets:\n  - path: squad\n"));
    assert.ok(!looksLikeRunConfig("services:\n  main:\n    image: nginx\n"));
  });

  it("tells a Harbor task from another task.toml", async () => {
    const root = writeFiles(scratchFolder(), {
      "by-table/task.toml": "[environment]\n",
      "by-neighbour/task.toml": "",
      "by-neighbour/instruction.md": "",
      "other/task.toml": 'due = "Friday"\n',
    });
    const judge = (folder: string) => isMarker(path.join(root, folder, "task.toml"));
    assert.deepEqual(await Promise.all(["by-table", "by-neighbour", "other"].map(judge)), [true, true, false]);
  });

  it("finds a settings file above a file, but not beside its folder", async () => {
    const root = writeFiles(scratchFolder(), { "job/compose-overlay.toml": "" });
    assert.ok(await hasMarkerAbove(path.join(root, "job/overlays/a.yaml")));
    assert.ok(!(await hasMarkerAbove(path.join(root, "other/a.yaml"))));
  });
});
