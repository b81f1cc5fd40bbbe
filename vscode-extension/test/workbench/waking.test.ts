import assert from "node:assert/strict";
import { scratchFolder, writeFiles } from "../support/files";
import { eventually } from "../support/poll";
import { shows, Workbench } from "../support/workbench";

const COMPOSE = "services:\n  main:\n    enviroment: {}\n";

describe("waking", () => {
  let workbench: Workbench;
  before(async () => (workbench = await Workbench.start()));
  after(() => workbench.stop());

  it("starts no server in an unrelated workspace, until a task appears there", async () => {
    const folder = writeFiles(scratchFolder(), { "docker-compose.yaml": COMPOSE, "task.toml": 'due = "Friday"\n' });
    await workbench.open(folder, "docker-compose.yaml");
    await eventually(() =>
      assert.match(workbench.server.log("Compose Overlay"), /No task, settings file or run config/),
    );
    assert.doesNotMatch(workbench.server.log("Compose Overlay"), /Using Python/);
    assert.equal(await workbench.statusItem.count(), 0);

    // Written again and again, because the window's file watcher starts at a time of its own.
    let attempt = 0;
    await eventually(() => {
      writeFiles(folder, { [`task-${++attempt}/task.toml`]: "[environment]\n" });
      assert.match(workbench.server.log("Compose Overlay"), /Using Python/);
    });
  });

  it("checks an overlay that only a run config names", async () => {
    const config = "job_name: trial\nagents: [{name: oracle}]\nenvironment:\n  extra_docker_compose: [extra.yaml]\n";
    await workbench.open(writeFiles(scratchFolder(), { "runs/any.yaml": config, "extra.yaml": COMPOSE }), "extra.yaml");
    await shows(workbench.statusItem, /Harbor · no task/);
    await workbench.page.locator(".squiggly-error").first().waitFor();
  });
});
