// A Vulkan program's queue, recorded on lavapipe.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { query, recordedWith } from "./subjects.js";
import { Viewer } from "./viewer.js";

const DRIVERS = "/usr/share/vulkan/icd.d";

test("a queue has rows for its work, and for what encloses that", async (t) => {
  const lavapipe = readdirSync(DRIVERS).find((name) => name.startsWith("lvp_icd"));
  process.env.VK_ICD_FILENAMES = `${DRIVERS}/${lavapipe}`;
  const options = ["-s", "none", "-t", "vulkan", "--time-every-action"];
  const file = recordedWith(options, "tests/vulkan_cases", "passes");
  const [{ id, ts, dur }] = query(
    file,
    "SELECT * FROM spans WHERE kind = 'draw' AND name = 'stereo'",
  );

  const viewer = await Viewer.open(t, file);
  for (const kind of ["draws", "memory", "submits", "command_buffers", "render_passes", "labels"])
    assert.ok(await viewer.row(kind).isVisible(), kind);
  const x = await viewer.show(ts - dur, ts + 2 * dur);
  await viewer.click(x(ts + dur / 2), await viewer.y(viewer.row("draw", "stereo")));
  assert.deepEqual(await viewer.selectedIds(), [id]);
  assert.equal((await viewer.facts()).vertex_invocations, "6");
});
