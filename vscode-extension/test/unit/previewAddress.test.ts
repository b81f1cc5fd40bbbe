import assert from "node:assert/strict";
import { URI } from "vscode-uri";
import { fromUriParts, toUriParts } from "../../src/previewAddress";

const SPELLINGS = [
  "file:///c%3A/My%20Tasks/overlay.yaml",
  "file:///C:/My%20Tasks/overlay.yaml",
  "file://host/share/overlay.yaml",
  "file:///home/t%C3%A2ches/%E4%BB%BB%E5%8A%A1.yaml",
  "file:///home/tâches/任务.yaml",
  "file:///home/100%25%20%231%3F/a%2Bb.yaml",
];

describe("a preview's address", () => {
  for (const uri of SPELLINGS) {
    it(`keeps ${uri} through a round trip as text`, () => {
      const saved = URI.from(toUriParts({ uri, kind: "prompt" }, URI.parse(uri).path)).toString();
      assert.deepEqual(fromUriParts(URI.parse(saved)), { uri, kind: "prompt" });
    });
  }

  it("makes a valid path of a Windows label", () => {
    const address = { uri: "file:///a", kind: "merged" } as const;
    assert.equal(toUriParts(address, "c:\\tasks\\a.yaml").path, "/c:/tasks/a.yaml/merged.yaml");
    assert.equal(toUriParts(address, "\\\\host\\share\\a.yaml").path, "/host/share/a.yaml/merged.yaml");
  });

  it("is not found in a file that merely has a preview's name", () => {
    assert.equal(fromUriParts(URI.file("/work/merged.yaml")), undefined);
  });
});
