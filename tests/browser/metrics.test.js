// A GPU's metrics: their rows, and the chart of its memory.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { ROOT, TUTTI } from "./launch.js";
import { built, query, recordedWith, scratch } from "./subjects.js";
import { assertNear, Viewer } from "./viewer.js";

const DOUBLE = built("tests/metrics/libpm_double.so.1");
const NEEDS_CUPTI = { skip: !process.env.CI && !existsSync(DOUBLE) && "needs CUPTI 13" };

/** An H100 that copies 1 GiB eight times, and then gets 256 MiB from the host. */
function replayedH100() {
  const cwd = scratch("h100");
  const captured = (name) => path.join(ROOT, "tests", "fixtures", "cupti", `pm_${name}`);
  mkdirSync(cwd);
  copyFileSync(captured("sampling.txt"), path.join(cwd, "pm_sampling.txt"));
  const packed = ["data.bin.zst", "availability.bin.zst", "sampling.log.zst"].map(captured);
  execFileSync("zstd", ["-dq", "--output-dir-flat", cwd, ...packed]);
  const program = ["env", "-u", "TUTTI_CUPTI", built("tests/replay_log"), "pm_sampling.log"];
  const doubles = { LD_LIBRARY_PATH: path.dirname(DOUBLE), TUTTI_CUPTI: DOUBLE, PM_CAPTURE: cwd };
  execFileSync(TUTTI, ["profile", "-o", "r", "--gpu-metrics-device=0", ...program, "shift"], {
    cwd,
    env: { ...process.env, ...doubles },
    stdio: "pipe",
  });
  return path.join(cwd, "r.tutti");
}

const flow = (viewer, counter) => viewer.text(`.memory-chart .flow[title="${counter}"]`);
const levels = (viewer) => viewer.find(".memory-chart .level b").allInnerTexts();

test("counters are grouped, and the chart follows the selection", NEEDS_CUPTI, async (t) => {
  const file = replayedH100();
  const viewer = await Viewer.open(t, file, { view: { panel: "Counters" } });
  assert.deepEqual((await viewer.rowNames()).slice(0, 8), [
    "Metrics of GPU 0, NVIDIA H100 80GB HBM3",
    ...["Compute", "Counters", "SM clock", "Memory", "Links", "Sensors", "Traced activity"],
  ]);
  assert.deepEqual(await levels(viewer), ["Multiprocessors", "Device memory", "Host"]);
  assert.match(await flow(viewer, "DRAM read"), / · 8\.59 GB$/);

  const last = (name) => query(file, `SELECT * FROM spans WHERE name = '${name}'`).at(-1);
  const copy = last("memcpy Host-to-Device");
  await viewer.go({ selection: `${copy.ts - 1e6}_${copy.ts + copy.dur + 1e6}` });
  assertNear(Number(/· ([\d.]+) MB$/.exec(await flow(viewer, "PCIe in"))[1]), 2 ** 28 / 1e6, 14);
  assert.match(await flow(viewer, "DRAM read"), / kB$/);

  const spin = last("spin");
  await viewer.go({ selection: "", events: `${spin.id}_${spin.ts}` });
  assert.equal(await viewer.text(".pane .chip"), "During spin");
  assert.match(await viewer.text('.step[aria-label="Multiprocessors"]'), / 9\d\.\d% active$/);
});

test("traced copies stand in where nothing is counted", async (t) => {
  const options = ["-s", "none", "-t", "opencl", "--gpu-metrics-set", "memory"];
  const file = recordedWith(options, "examples/pipeline", "--batched");
  const [{ sent }] = query(
    file,
    `SELECT sum(value) AS sent FROM args JOIN spans ON id = event_id
     WHERE key = 'bytes' AND name = 'memcpy Host-to-Device'`,
  );
  const viewer = await Viewer.open(t, file, { view: { panel: "Counters" } });
  assert.deepEqual(await levels(viewer), ["Device memory", "Host"]);
  const [, amount, unit] = /· ([\d.]+) (kB|MB)$/.exec(await flow(viewer, "Copies to device"));
  assertNear(amount * { kB: 1e3, MB: 1e6 }[unit], sent, sent / 100);
});
