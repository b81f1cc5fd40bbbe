/** VS Code calls `run` inside the extension host; a rejection fails the test run. */

import path from "node:path";
import Mocha from "mocha";

export async function run(): Promise<void> {
  const mocha = new Mocha({ timeout: 300_000, bail: true, color: false, failZero: true });
  mocha.addFile(path.join(__dirname, "extension.test.js"));
  const failures = await new Promise<number>((resolve) => mocha.run(resolve));
  if (failures > 0) throw new Error(`${failures} tests failed`);
}
