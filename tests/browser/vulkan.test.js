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
  const [{ id, ts, dur }] = query(file, "SELECT * FROM spans WHERE name = 'stereo' LIMIT 1");

  const viewer = await Viewer.open(t, file);
  for (const kind of ["draws", "memory", "submits", "command_buffers", "render_passes", "labels"])
    assert.ok(await viewer.row(kind).isVisible(), kind);
  await viewer.show(ts, ts + dur);
  const { x, width } = await viewer.find("#tracks").boundingBox();
  await viewer.click(x + width * 0.7, await viewer.y(viewer.row("draw", "stereo")));
  assert.deepEqual(await viewer.selectedIds(), [id]);
  assert.match(await viewer.text("#panel"), /vertex_invocations\s*6/);
});
