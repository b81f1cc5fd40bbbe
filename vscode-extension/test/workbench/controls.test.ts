import { copyExample } from "../support/files";
import { shows, Workbench } from "../support/workbench";

describe("the controls of a window", () => {
  let workbench: Workbench;
  before(async () => {
    workbench = await Workbench.start();
    await workbench.open(copyExample("broken"), "overlays/attach.yaml");
  });
  after(() => workbench.stop());

  async function chooseFromStatusBar(picker: string, option: string): Promise<void> {
    await workbench.statusItem.click();
    await workbench.pick(picker);
    await workbench.page.locator(".quick-input-list .codicon-check").waitFor();
    await workbench.pick(option);
  }

  it("draws a squiggle, and opens the merged preview from the editor's title", async () => {
    await workbench.editor("attach.yaml").locator(".squiggly-error").first().waitFor();
    await workbench.titleButton("Preview Merged Compose").click();
    await shows(workbench.editor("merged.yaml"), /as Gym merges it/);
  });

  it("switches the task from the status bar", async () => {
    await chooseFromStatusBar("Choose Task", "word-count");
    await shows(workbench.statusItem, /Gym · word-count/);
    await shows(workbench.editor("merged.yaml"), /# word-count/);
  });

  it("switches the target from the status bar", async () => {
    await chooseFromStatusBar("Choose Target", "Docker Compose");
    await shows(workbench.statusItem, /Harbor · word-count/);
    await shows(workbench.editor("merged.yaml"), /as Harbor merges it/);
  });

  it("fills the Problems panel from the palette", async () => {
    await workbench.runCommand("Compose Overlay: Check All Tasks");
    await shows(workbench.page.locator(".markers-panel"), /enviroment/);
  });
});
