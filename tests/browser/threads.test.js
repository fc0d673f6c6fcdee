// Recorded threads and memory: states, CPUs, samples, wake-ups and allocations.
import assert from "node:assert/strict";
import { test } from "node:test";
import { query, recordedWith } from "./subjects.js";
import { EVENTS, Viewer } from "./viewer.js";

const waits = (name, ...options) => recordedWith(options, "tests/waits", name);
const memory = () => recordedWith(["--gpu-memory-usage", "-s", "none"], "tests/opencl", "usage");
const longest = (file, condition) =>
  query(file, `SELECT * FROM spans WHERE ${condition} ORDER BY dur DESC LIMIT 1`)[0];
const meta = (file, key) => query(file, `SELECT value FROM meta WHERE key = '${key}'`)[0]?.value;

/** Rows that begin with a strip of instants have their spans at the bottom. */
async function lowestLane(row) {
  const { y, height } = await row.boundingBox();
  return y + height - 11;
}

test("a thread's states have their names, and colours that tell them apart", async (t) => {
  const file = waits("states");
  const hasSwitches = meta(file, "sampler").startsWith("perf");
  const names = hasSwitches
    ? ["Running", "Unscheduled", "In an OS call", "Waiting"]
    : ["Possibly running", "Possibly waiting"];
  const viewer = await Viewer.open(t, file);
  const colors = new Set();
  for (const name of names) {
    const ofMain = `track_id IN (SELECT id FROM tracks WHERE tid = ${meta(file, "pid")})`;
    const state = longest(file, `name = '${name}' AND ${ofMain}`);
    const x = await viewer.show(state.ts, state.ts + state.dur);
    const thread = viewer.row("thread", meta(file, "pid"));
    const y = (await viewer.y(thread)) + 22;
    assert.deepEqual(await viewer.canvasText(EVENTS, y), [name]);
    colors.add(await viewer.color(x(state.ts + 0.8 * state.dur), y));
  }
  assert.equal(colors.size, names.length);
});

test("a turn on a CPU leads to its thread's row", async (t) => {
  const file = waits("states");
  if (!meta(file, "sampler").startsWith("perf")) return t.skip("perf is denied");
  const [{ tid, ...turn }] = query(
    file,
    `SELECT s.*, a.value AS tid, t.name AS cpu FROM spans s JOIN tracks t ON t.id = track_id
     JOIN args a ON event_id = s.id AND key = 'tid'
     WHERE s.kind = 'cpu' AND a.value != ${meta(file, "pid")} ORDER BY dur DESC LIMIT 1`,
  );
  const viewer = await Viewer.open(t, file);
  await viewer.row("process").click();
  const x = await viewer.show(turn.ts, turn.ts + turn.dur);
  assert.ok(!(await viewer.row("thread").isVisible()));
  const y = await viewer.y(viewer.row("cpu", turn.cpu));
  await viewer.click(x(turn.ts + turn.dur / 2), y, { button: "right" });
  await viewer.choose("menuitem", "Go to thread row");
  assert.match(await viewer.text(".label[aria-selected=true]"), new RegExp(`waits ${tid}$`));
});

test("a sample shows its stack", async (t) => {
  const file = waits("states");
  const [sample] = query(
    file,
    `SELECT ts FROM samples JOIN tracks ON id = track_id WHERE tid != pid ORDER BY ts LIMIT 1 OFFSET 9`,
  );
  const viewer = await Viewer.open(t, file);
  const x = await viewer.show(sample.ts - 100_000, sample.ts + 100_000);
  const rows = await viewer.find('.label[data-kind="samples"]').all();
  const seen = [];
  for (const row of rows) {
    await viewer.hover(x(sample.ts), await viewer.y(row));
    seen.push(...(await viewer.find(".tooltip .stack").allInnerTexts()));
  }
  assert.match(seen.join(), /compute\s+waits\.c:\d+/);
});

test("a wait shows its stack, and leads to the release that ended it", async (t) => {
  const file = waits("mutex", "-s", "none");
  const wait = longest(file, "name = 'pthread_mutex_lock'");
  const [{ from_id: release }] = query(file, `SELECT from_id FROM links WHERE to_id = ${wait.id}`);
  const viewer = await Viewer.open(t, file, { view: { events: `${wait.id}_${wait.ts}` } });
  assert.match(await viewer.text(".properties .stack"), /^take_the_mutex waits\.c:\d+ case_mutex/);
  assert.match(await viewer.text(".properties"), /Woken by pthread_mutex_unlock/);
  await viewer.find(".properties button").filter({ hasText: "pthread_mutex_unlock" }).click();
  await viewer.settle();
  assert.deepEqual(await viewer.selectedIds(), [release]);
});

test("a failed allocation is a red mark, even in a view of the whole run", async (t) => {
  const viewer = await Viewer.open(t, memory());
  const row = viewer.row("memory_refusals", "Failed allocations");
  const { x, width } = await viewer.find("#tracks").boundingBox();
  const pixels = await viewer.pixels(EVENTS, { x, y: await lowestLane(row), width, height: 1 });
  const isRed = ({ color }) => /^#[c-f].[0-5].[0-5].$/.test(color);
  assert.ok(pixels.some(isRed), JSON.stringify(pixels));
  await viewer.click(pixels.find(isRed).x, await lowestLane(row));
  const facts = await viewer.facts();
  assert.deepEqual([facts.change, parseInt(facts.bytes)], ["refused", 2 ** 50]);
});

test("allocations add up by stack: all, those at the peak, and those never freed", async (t) => {
  const view = { panel: "Functions", functions: "Flat" };
  const viewer = await Viewer.open(t, memory(), { view });
  const totals = async (set, ...names) => {
    await viewer.find("#panel select").selectOption({ label: set });
    await viewer.settle();
    const rows = await viewer.table();
    return names.map((name) => rows.find((row) => row.Function === name)?.Total);
  };
  const both = ["case_usage", "leak"];
  assert.deepEqual(await totals("Device memory: all allocations", ...both), [
    "14.07 MB",
    "3.00 MB",
  ]);
  assert.deepEqual(await totals("Device memory: live at the peak", ...both), [
    "9.07 MB",
    undefined,
  ]);
  assert.deepEqual(await totals("Device memory: never freed", ...both), ["3.00 MB", "3.00 MB"]);
  assert.deepEqual(await totals("Pinned memory: all allocations", "case_usage"), ["500.0 kB"]);
});
