import assert from "node:assert/strict";
import { existsSync, symlinkSync } from "node:fs";
import path from "node:path";
import { PYTHON } from "../support/codeServer";
import { copyExample, writeFiles } from "../support/files";
import { eventually } from "../support/poll";
import { shows, Workbench } from "../support/workbench";

const TASK_FILE = "tasks/rate-limiter/environment/docker-compose.yaml";

describe("choosing a Python", () => {
  let workbench: Workbench;
  afterEach(() => workbench.stop());

  it("runs none of the workspace's in Restricted Mode, until the workspace is trusted", async () => {
    const folder = copyExample("broken");
    const trace = path.join(folder, "was-run");
    const tracingPython = `#!/bin/sh\n: > "${trace}"\nexec "${PYTHON}" "$@"\n`;
    writeFiles(folder, {
      ".venv/bin/python": tracingPython,
      "tools/python": tracingPython,
      ".vscode/settings.json": JSON.stringify({ "composeOverlay.python": path.join(folder, "tools/python") }),
    });
    workbench = await Workbench.start({ isRestricted: true });
    await workbench.open(folder, TASK_FILE);
    await shows(workbench.page.locator(".statusbar"), /Restricted Mode/);
    await workbench.page.locator(".squiggly-error").first().waitFor();
    assert.equal(existsSync(trace), false);

    await workbench.page.locator(".statusbar-item", { hasText: "Restricted Mode" }).click();
    await workbench.page
      .locator(".workspace-trust-editor .monaco-button", { hasText: /^Trust/ })
      .first()
      .click();
    await eventually(() => assert.ok(existsSync(trace)));
  });

  it("says once what to do when there is none, and then takes a new virtual environment", async () => {
    const folder = copyExample("broken");
    workbench = await Workbench.start({ hasPython: false });
    await workbench.open(folder, TASK_FILE);
    await shows(workbench.page.locator(".notifications-toasts"), /needs Python 3\.11 or newer/);
    await eventually(() => assert.equal(workbench.server.log("Compose Overlay").match(/needs Python/g)?.length, 1));

    symlinkSync(path.dirname(path.dirname(PYTHON)), path.join(folder, ".venv"));
    await workbench.runCommand("Compose Overlay: Restart Server");
    await workbench.page.locator(".squiggly-error").first().waitFor();
  });
});
