// A job: its folder opens as one report, and the heat map leads to the straggler.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { built, scratch, tutti } from "./subjects.js";
import { assertNear, Viewer } from "./viewer.js";

const [RANKS, STEPS] = [6, 20];
const folder = scratch("job");
mkdirSync(folder);
execFileSync(built("bench/job_reports"), [folder, RANKS, 10 * STEPS].map(String));

const shadesOf = (canvas) =>
  canvas.evaluate((element) => {
    const { data } = element.getContext("2d").getImageData(0, 0, 1, element.height);
    return [...data].filter((_, index) => index % 4 === 3);
  });

test("the heat map shows the slow rank, and leads to its step", async (t) => {
  const viewer = await Viewer.open(t, folder);
  assert.match(await viewer.text(".verdict"), /^Rank 3 is the straggler of 6/);
  await viewer.choose("button", "Compare the ranks");
  const steps = viewer.find(".heat-map canvas").first();
  const shades = await shadesOf(steps);
  assert.equal(shades.indexOf(Math.max(...shades)), 3);

  const box = await steps.boundingBox();
  await steps.click({ position: { x: (7.5 * box.width) / STEPS, y: (3.5 * box.height) / RANKS } });
  await viewer.settle();
  assert.match(
    await viewer.text(".heat-map:first-child .reading"),
    /^Rank 3 on node0, step 7: compute 9[\d.]+ µs/,
  );
  const expected = JSON.parse(tutti("stats", "-r", "rank_step_sum", "-f", "json", folder)).find(
    (row) => row.Rank === 3 && row.Step === 7,
  );
  const { from, length } = await viewer.range();
  assertNear(from + length / 2, expected["Start (ns)"] + expected["Duration (ns)"] / 2, 1000);

  await viewer.frame.getByLabel("Time shown").selectOption("Wait");
  const waits = await shadesOf(steps);
  assert.equal(waits.indexOf(Math.min(...waits)), 3);
});

test("several ranks' files are one job, with a traffic matrix", async (t) => {
  const files = readdirSync(folder).map((name) => path.join(folder, name));
  const viewer = await Viewer.open(t, files, { view: { panel: "Ranks" } });
  await viewer.find(".heat-map canvas").last().focus();
  for (const key of ["ArrowRight", "ArrowRight"]) await viewer.page.keyboard.press(key);
  assert.equal(
    await viewer.text(".heat-map:last-child .reading"),
    "Rank 0 to 1: 163.8 kB in 20 messages",
  );
});
