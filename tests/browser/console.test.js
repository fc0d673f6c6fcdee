// The Console panel, on a recorded program's output.
import assert from "node:assert/strict";
import { test } from "node:test";
import { query, recorded, scratch, tutti } from "./subjects.js";
import { eventually, Viewer } from "./viewer.js";

const MARKUP = "<img src=x onerror=alert(1)> Disk is FULL";
const COUNT = process.env.TUTTI_FULL ? 3_000_000 : 30_000;
const shown = (number) => number.toLocaleString("en-US");

function record() {
  const file = scratch("console.tutti");
  const script = `echo first; sleep 0.1; echo '${MARKUP}' >&2; sleep 0.1; seq ${COUNT}`;
  tutti("profile", "--capture-output", "-s", "none", "-o", file, "sh", "-c", script);
  return file;
}

test("the console shows, filters and pages the output, and leads to its time", async (t) => {
  const file = record();
  const viewer = await Viewer.open(t, file, { view: { panel: "Console" } });
  const expectLines = (expected, count) =>
    eventually(async () => {
      const lines = await viewer.find("#panel samp").allTextContents();
      assert.deepEqual(lines.slice(0, expected.length), expected);
      assert.equal(await viewer.text("#line-count"), count);
    });
  await expectLines(["first", MARKUP, "1"], `1–1,000 of ${shown(COUNT + 2)}`);
  await viewer.choose("button", "Last page");
  const last = `${shown(COUNT + 1)}–${shown(COUNT + 2)} of ${shown(COUNT + 2)}`;
  await expectLines([`${COUNT - 1}`, `${COUNT}`], last);

  await viewer.choose("tab", "stderr");
  await expectLines([MARKUP], "1–1 of 1");
  await viewer.choose("tab", "Both");
  const filter = viewer.find('input[aria-label="Filter lines"]');
  await filter.fill("is full");
  await expectLines([MARKUP], "1–1 of 1");

  const [{ id, ts }] = query(file, "SELECT id, ts FROM instants WHERE source = 'stderr'");
  await viewer.show(0, 1000);
  await viewer.find("#panel samp").click();
  await eventually(async () => {
    assert.deepEqual(await viewer.selectedIds(), [id]);
    const { from, to } = await viewer.range();
    assert.ok(from <= ts && ts <= to);
  });

  await filter.fill("");
  await viewer.go({ panel: "Console", selection: `0_${ts + 1}` });
  await expectLines(["first", MARKUP], "1–2 of 2");
});

test("a report without output has no console", async (t) => {
  const viewer = await Viewer.open(t, recorded("examples/pipeline", "--batched"));
  assert.doesNotMatch(await viewer.text("[aria-label=Panels]"), /Console/);
});
