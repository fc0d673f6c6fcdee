// PC samples of a real GPU, replayed through the double of CUPTI.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { ROOT } from "./launch.js";
import { built, query, scratch, tutti } from "./subjects.js";
import { Viewer } from "./viewer.js";

const REPLAY = built("tests/replay_samples");
const NEEDS_DOUBLE = { skip: !existsSync(REPLAY) && !process.env.CI && "no CUPTI headers" };
const capture = (name) => path.join(ROOT, "tests", "fixtures", "cupti", name);

test("PC samples are kernels, lines and stalls, whatever is selected", NEEDS_DOUBLE, async (t) => {
  const [file, cubin] = [scratch("pc-samples.tutti"), scratch("cubin")];
  execFileSync("zstd", ["-dq", capture("sampled_kernel.cubin.zst"), "-o", cubin]);
  const command = [REPLAY, "captured", capture("pc_sampling_traced.txt"), cubin];
  tutti("profile", "-s", "none", "--gpu-pc-sampling", "-o", file, ...command);
  const [{ total }] = query(file, "SELECT sum(weight) AS total FROM samples");

  const view = { selection: "0_1000", panel: "Functions", functions: "Top-down" };
  const viewer = await Viewer.open(t, file, { view });
  const names = (await viewer.table()).map((row) => row.Function);
  assert.deepEqual(names.slice(0, 3), [
    "chase_then_multiply",
    "sampled_kernel.cu:6",
    "long_scoreboard",
  ]);
  assert.match(await viewer.text("#panel"), /GPU: PC samples of the whole run/);
  assert.ok((await viewer.text("#panel")).includes(total.toLocaleString("en-US")));
});
