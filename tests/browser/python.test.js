// Recorded Python: its flame chart, functions and GIL.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { query, recordedPython, written } from "./subjects.js";
import { EVENTS, eventually, Viewer } from "./viewer.js";

const contending = () =>
  recordedPython("contending", "-s", "none", "--python-functions-trace", "module:__main__");

async function checkRows(viewer, filter, names) {
  await viewer.find('input[placeholder="Filter rows"]').fill(filter);
  await eventually(async () => {
    const shown = await viewer.canvasText();
    for (const name of names) assert.ok(shown.includes(name), `${name} among ${shown}`);
  });
}

async function checkFlameChart(t, file) {
  const [{ ts }] = query(
    file,
    "SELECT round(avg(ts)) AS ts FROM samples JOIN stacks ON id = stack_id WHERE function = 'count'",
  );
  const viewer = await Viewer.open(t, file);
  const x = await viewer.show(ts - 1.5e7, ts + 1.5e7);
  await checkRows(viewer, "Python stacks", ["join (threading.py)", "count (contending.py)"]);
  const seen = [];
  for (const chart of await viewer.find('.label[data-kind="flame_chart"]').all()) {
    const y = await viewer.y(chart, 3);
    if (!(await viewer.canvasText(EVENTS, y)).includes("count (contending.py)")) continue;
    await viewer.click(x(ts), y);
    seen.push(await viewer.text(".properties .stack"));
  }
  assert.equal(seen.length, 2);
  assert.match(seen[0], /^count contending\.py:\d+ run threading\.py/);
  return viewer;
}

test("samples draw as a flame chart, beside the functions and the GIL", async (t) => {
  const viewer = await checkFlameChart(t, contending());
  await checkRows(viewer, "Python functions", ["__main__.<module>", "__main__.count"]);
  await checkRows(viewer, "GIL", ["Holding GIL", "Waiting for GIL"]);
  assert.deepEqual(query(contending(), "SELECT * FROM projections"), []);
});

test("a report that was cut short has its flame chart", async (t) => {
  await checkFlameChart(t, written("cut.tutti", readFileSync(contending()).subarray(0, -20)));
});
