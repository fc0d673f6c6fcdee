// Frames with their stutters, and pipelines with their shaders.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { ROOT, TUTTI } from "./launch.js";
import { built, query, scratch } from "./subjects.js";
import { EVENTS, Viewer } from "./viewer.js";

/** Frames of 10 ms. The GPU binds the second half, and frame 700 takes 50 ms more to compile. */
function game() {
  const lines = [];
  for (let frame = 0, now = 0; frame < 3000; frame++) {
    const [stall, cpu] = [frame === 700 ? 50000 : 0, frame < 1500 ? 9900 : 900];
    if (stall) lines.push(`api 10 ${now} ${stall} vkCreateGraphicsPipelines`);
    lines.push(
      `api 10 ${now + stall} 10 vkQueueSubmit`,
      `draw 0 ${now + stall + 10} ${frame < 1500 ? 2000 : 9900} scene`,
      `api 10 ${now + stall + cpu} ${10000 - cpu} vkWaitForFences`,
      `frame 10 ${now} ${stall + 10000} frame`,
    );
    now += stall + 10000;
  }
  execFileSync(built("tests/frame_scene"), [scratch("game.tutti")], { input: lines.join("\n") });
  return scratch("game.tutti");
}

async function selected(viewer, file) {
  const [id] = await viewer.selectedIds();
  return query(file, `SELECT name, ts FROM spans WHERE id = ${id}`)[0];
}

test("a stutter stands out among thousands of frames, and leads to its cause", async (t) => {
  const file = game();
  const viewer = await Viewer.open(t, file, { view: { panel: "Frames" } });
  const red = await viewer.ink("outlier");
  assert.ok((await viewer.pixels(EVENTS)).some(({ color }) => color === red));
  assert.match(await viewer.text(".frame-totals"), /^3,000 frames, 99\.8 FPS, median 10\.00 ms/);
  assert.equal(await viewer.find('.frame-bars [data-bound="gpu"]').count(), 150);

  await viewer.find(".frame-bars .stutter").click();
  await viewer.settle();
  assert.deepEqual(await selected(viewer, file), { name: "frame", ts: 7e9 });
  assert.equal((await viewer.range()).length, 90e6);
  await viewer.choose("gridcell", "compilation");
  assert.deepEqual(await selected(viewer, file), { name: "vkCreateGraphicsPipelines", ts: 7e9 });

  await viewer.go({ panel: "Frames", selection: "20050000000_20150000000" });
  assert.match(await viewer.text("#panel"), /^10 frames.* CPU 0 GPU 10 .* No stutters\.$/);
  assert.equal(await viewer.frame.getByRole("tab", { name: "Pipelines" }).count(), 0);
});

const SHADERS = path.join(ROOT, "tests", "programs", "game");
const DRIVERS = "/usr/share/vulkan/icd.d";

function recordedPipelines() {
  const lavapipe = readdirSync(DRIVERS).find((name) => name.startsWith("lvp"));
  const env = { ...process.env, VK_ICD_FILENAMES: path.join(DRIVERS, lavapipe) };
  for (const name of ["triangle.vert", "waves.frag", "particles.comp"])
    execFileSync("glslangValidator", ["-V", "-g", name, "-o", scratch(`${name}.spv`)], {
      cwd: SHADERS,
    });
  const words = ["profile", "-q", "-o", "pipelines", built("tests/game_pipelines"), "plain"];
  execFileSync(TUTTI, words, { cwd: scratch(""), env, stdio: "pipe" });
  return scratch("pipelines.tutti");
}

test("a pipeline shows its source as text, and leads to its work", async (t) => {
  const file = recordedPipelines();
  const viewer = await Viewer.open(t, file, { view: { panel: "Pipelines" } });
  await viewer.choose("gridcell", "waves");
  const texts = await viewer.find(".shader-source pre:last-child").allTextContents();
  assert.ok(texts.includes(readFileSync(path.join(SHADERS, "waves.frag"), "utf8")));
  assert.equal(await viewer.find("#panel img").count(), 0);
  const [hash] = execFileSync("sha256sum", [scratch("waves.frag.spv")])
    .toString()
    .split(" ");
  assert.ok((await viewer.text(".pipeline")).includes(hash));

  for (const { ts } of query(file, "SELECT ts FROM spans WHERE kind = 'draw' ORDER BY ts")) {
    await viewer.choose("button", "Next use");
    assert.equal((await selected(viewer, file)).ts, ts);
  }
  await viewer.choose("gridcell", "<b>particles</b>");
  assert.match(await viewer.text(".pipeline"), /Local size 32 2 1/);
  await viewer.choose("button", "Compilation");
  assert.equal(await viewer.text(".pipelines .tools b"), "<b>particles</b>");
  assert.match((await selected(viewer, file)).name, /particles|compute pipeline 1/);
});
