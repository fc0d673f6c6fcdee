// A simulated kernel: its hot spots, its pipelines, and the command that leads there.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { built, query, scratch, tutti } from "./subjects.js";
import { Viewer } from "./viewer.js";

// The system tests compile it.
const program = built("tests/sim/cases");
const options = { skip: !existsSync(program) && !process.env.CI && "needs nvcc" };
const folder = scratch("simulated");
if (!options.skip) tutti("sim", "-o", folder, program, "strides", "2", "32");

test("the hottest line is shown beside its PTX", options, async (t) => {
  const viewer = await Viewer.open(t, folder);
  const chosen = (list) => viewer.find(".hot-list").nth(list).locator("[aria-selected=true]");
  assert.match(await chosen(0).innerText(), /8×.*return in\[at\]/s);
  assert.match((await chosen(1).allInnerTexts()).join(), /8×.*ld\.global/s);
  assert.match(await viewer.text(".hot-bar [role=status]"), /global memory; uncoalesced/);

  await viewer.find(".hot-list tr").filter({ hasText: "st.shared" }).click();
  assert.match(await chosen(0).innerText(), /32×.*tile\[i \* stride\]/s);
  await viewer.choose("button", "Memory");
  assert.match(await viewer.text(".memory-chart"), /L2 cache/);
  await viewer.choose("button", "Memory");
  await viewer.frame.getByLabel("Kernel", { exact: true }).selectOption("add");
  await viewer.settle();
  assert.match(await chosen(0).innerText(), /\+= amount/);
});

test("an instruction has its call stack, and a kernel its command", options, async (t) => {
  const viewer = await Viewer.open(t, folder);
  const pick = async (name) => {
    const [{ id, ts }] = query(
      folder,
      `SELECT id, ts FROM spans WHERE name LIKE '${name}%' ORDER BY ts`,
    );
    await viewer.go({ events: `${id}_${ts}` });
  };
  await pick("ld.global.f32");
  assert.match(await viewer.text(".properties"), /fetch.*cases\.cu.*strided.*cases\.cu/s);
  await pick("add(");
  await viewer.press("Shift+K");
  assert.equal(
    await viewer.text(".notice code"),
    `tutti sim --kernel-name add --launch-skip 0 --launch-count 1 ${program} strides 2 32`,
  );
});
