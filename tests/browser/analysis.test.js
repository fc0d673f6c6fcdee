// The answer, the critical path, and two reports side by side.
import assert from "node:assert/strict";
import { test } from "node:test";
import { query, span, trace } from "./subjects.js";
import { HIGHLIGHTS, Viewer } from "./viewer.js";

/** Six steps, in each of which a kernel of 1 ms follows the loader. The fifth also saves. */
function training(loading) {
  const events = [];
  for (let step = 0, ts = 0; step < 6; step++) {
    const [launch, args] = [ts + loading, { correlation: step + 1, stream: 7, device: 0 }];
    const saving = step === 4 ? 2000 : 0;
    events.push(
      span(`ProfilerStep#${step}`, ts, loading + 1020 + saving, { cat: "user_annotation" }),
      span("DataLoader <b>wait</b>", ts, loading, { cat: "user_annotation" }),
      span("cudaLaunchKernel", launch, 10, { cat: "cuda_runtime", args }),
      span("gemm", launch + 10, 1000, { cat: "kernel", pid: 0, tid: 7, args }),
      span("cudaDeviceSynchronize", launch + 10, 1010, { cat: "cuda_runtime" }),
      ...(saving ? [span("save", launch + 1020, saving, { cat: "user_annotation" })] : []),
    );
    ts = launch + 1020 + saving;
  }
  return trace(`training-${loading}.json`, events);
}

test("the viewer opens on the answer, whose evidence leads into the timeline", async (t) => {
  const viewer = await Viewer.open(t, training(3000));
  assert.match(await viewer.text(".verdict"), /^The steps are bound by the host/);
  const finding = viewer.find(".finding").first();
  assert.match(await finding.innerText(), /^Input starvation 18\.00 ms/);
  await finding.getByRole("button", { name: "DataLoader <b>wait</b>" }).click();
  await viewer.settle();
  const [id] = await viewer.selectedIds();
  const [event] = query(training(3000), `SELECT name, ts FROM spans WHERE id = ${id}`);
  assert.equal(event.name, "DataLoader <b>wait</b>");
  const { from, to, length } = await viewer.range();
  assert.ok(from < event.ts && event.ts + 3e6 < to && length === 9e6);

  assert.equal(await viewer.find('.step-bars [data-state="slow"]').count(), 1);
  assert.equal(await viewer.text(".slow-step"), "Step 4 took 6.02 ms, with 2.00 ms more in save");
  await viewer.go({ selection: "3010000_4010000" });
  assert.match(await viewer.text(".verdict"), /bound by the device, with 100%/);
});

test("a what-if is answered, or refused with near names", async (t) => {
  const viewer = await Viewer.open(t, training(3000));
  await viewer.find('button[title="What if gemm took half its time?"]').click();
  await viewer.settle();
  assert.match(await viewer.text(".prediction"), /^The run 26\.12 ms → 23\.12 ms \(−11\.5%\)/);
  assert.equal((await viewer.address()).whatif, "kernel:gemm=0.5");

  const refused = await Viewer.open(t, training(3000), {
    view: { whatif: "gem=0" },
    expectedErrors: /400/,
  });
  assert.match(await refused.text(".prediction"), /did you mean 'gemm'/);
});

test("the path is highlighted, and keys step along it", async (t) => {
  const viewer = await Viewer.open(t, training(3000));
  const ink = await viewer.ink("outlier");
  const trail = async () => (await viewer.pixels(HIGHLIGHTS)).filter(({ color }) => color === ink);
  assert.deepEqual(await trail(), []);
  await viewer.press("h");
  assert.ok((await trail()).length > 500);

  const seen = [];
  for (const key of ["j", "j", "j", "j", "Shift+J"]) {
    await viewer.press(key);
    const [id] = await viewer.selectedIds();
    seen.push(query(training(3000), `SELECT name FROM spans WHERE id = ${id}`)[0].name);
  }
  const calls = ["cudaLaunchKernel", "gemm", "cudaDeviceSynchronize", "gemm"];
  assert.deepEqual(seen, ["DataLoader <b>wait</b>", ...calls]);
  assert.equal(await viewer.text(".narrowings"), "Critical path: 1.00 ms in gemm");
  await viewer.press("h");
  assert.deepEqual(await trail(), []);
});

test("two reports are compared side by side", async (t) => {
  const view = { report: 1, panel: "Compare" };
  const viewer = await Viewer.open(t, [training(3000), training(20)], { view });
  assert.match(await viewer.text(".comparison table"), /Step 4\.35 ms 1\.37 ms .* Host Device$/);
  assert.match(await viewer.text(".comparison section"), /Input starvation: gone/);
  const row = (await viewer.table()).find(({ Name }) => Name.startsWith("DataLoader"));
  assert.deepEqual([row.Verdict, row.Before, row.After], ["faster", "3.00 ms", "20.00 µs"]);
});
