import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  generated,
  longestLaunch,
  NEEDS_TRACES,
  publicTrace,
  query,
  recorded,
  SUBJECTS,
  twoStreams,
} from "./subjects.js";
import { assertDuration, EVENTS, HIGHLIGHTS, nanoseconds, Viewer } from "./viewer.js";

const middleOf = ({ ts, dur }) => ts + dur / 2;
const around = (viewer, { ts, dur }) => viewer.show(ts - dur / 4, ts + 1.25 * dur);

for (const { title, file, skip } of SUBJECTS)
  describe(title, { skip }, () => {
    test("hovering tells of an event and outlines it on every row; a click keeps it", async (t) => {
      const { kernel } = longestLaunch(file());
      const viewer = await Viewer.open(t, file(), { view: { rows: "Kernels" } });
      const x = (await around(viewer, kernel))(middleOf(kernel));
      const rows = [await viewer.y(viewer.row("device")), await viewer.y(viewer.row("kernels"))];
      const outlined = () => Promise.all(rows.map((y) => viewer.isOutlined(x, y, "text")));
      await viewer.hover(x, rows[1]);
      const facts = await viewer.facts(".tooltip");
      assertDuration(facts.Duration, kernel.dur);
      assert.equal(Math.round(nanoseconds(facts.Start)), kernel.ts);
      assert.deepEqual(await outlined(), [true, true]);
      await viewer.hover(5, 5);
      assert.deepEqual(await outlined(), [false, false]);
      assert.equal(await viewer.find(".tooltip").count(), 0);

      await viewer.click(x, rows[0]);
      await viewer.hover(5, 5);
      assert.deepEqual(await viewer.selectedIds(), [kernel.id]);
      assert.equal((await viewer.facts()).Start, facts.Start);
      await viewer.click(x, rows[0], { clickCount: 2 });
      assertDuration(await viewer.text("#view-length"), 1.2 * kernel.dur);
    });

    test("a call and its work light each other up, and lead to each other", async (t) => {
      const { kernel, call } = longestLaunch(file());
      const viewer = await Viewer.open(t, file());
      const showBoth = () => viewer.show(call.ts - call.dur, kernel.ts + kernel.dur + call.dur);
      let x = await showBoth();
      const [device, api] = [
        await viewer.y(viewer.row("device")),
        await viewer.y(viewer.row("api")),
      ];
      await viewer.click(x(middleOf(kernel)), device, { button: "right" });
      assert.ok(await viewer.isOutlined(x(middleOf(call)), api, "accent"));
      await viewer.choose("menuitem", "Go to host API");
      assert.deepEqual(await viewer.selectedIds(), [call.id]);

      x = await showBoth();
      assert.ok(await viewer.isOutlined(x(middleOf(kernel)), device, "accent"));
      x = await around(viewer, call);
      await viewer.click(x(middleOf(call)), api, { button: "right" });
      await viewer.choose("menuitem", "Go to device activity");
      assert.deepEqual(await viewer.selectedIds(), [kernel.id]);
      const { from, to } = await viewer.range();
      assert.ok(from <= kernel.ts + kernel.dur && kernel.ts <= to);

      x = await around(viewer, call);
      const name = await viewer.text(".properties h3");
      assert.ok((await viewer.canvasText(EVENTS, api)).includes(call.name));
      await viewer.choose("button", "Options");
      await viewer.choose("menuitemcheckbox", "Label launches by kernel name");
      assert.ok((await viewer.canvasText(EVENTS, api)).includes(name));

      await viewer.press("Escape");
      await viewer.click(x(middleOf(call)), api);
      x = await around(viewer, kernel);
      await viewer.click(x(middleOf(kernel)), device, { modifier: "Control" });
      assert.deepEqual(await viewer.selectedIds(), [call.id, kernel.id]);
      assertDuration((await viewer.facts()).Sum, call.dur + kernel.dur);
      await viewer.click(x(middleOf(kernel)), device, { modifier: "Control" });
      assert.deepEqual(await viewer.selectedIds(), [call.id]);
    });

    test("search steps through the matches, and around the end of the selection", async (t) => {
      const { call } = longestLaunch(file());
      const matches = query(
        file(),
        `SELECT id, ts FROM spans WHERE name LIKE '%${call.name}%' ORDER BY ts`,
      );
      const viewer = await Viewer.open(t, file());
      await viewer.press("/");
      await viewer.type(call.name.toUpperCase());
      assert.equal(
        await viewer.text("[role=search] [role=status]"),
        `${matches.length.toLocaleString("en")} found`,
      );
      const after = async (...keys) => {
        await viewer.press(...keys);
        const [id] = await viewer.selectedIds();
        return matches.findIndex((match) => match.id === id);
      };
      assert.deepEqual(
        [await after("Enter"), await after("Enter"), await after("Shift+Enter")],
        [0, 1, 0],
      );
      assert.equal(await after("Escape", "Shift+N"), matches.length - 1);
      await viewer.go({ selection: `${matches[1].ts}_${matches[2].ts}` });
      assert.deepEqual([await after("n"), await after("n"), await after("n")], [1, 2, 1]);
    });

    test("a kernel's ncu command goes to the clipboard", async (t) => {
      const { kernel } = longestLaunch(file());
      const viewer = await Viewer.open(t, file());
      const x = await around(viewer, kernel);
      await viewer.click(x(middleOf(kernel)), await viewer.y(viewer.row("device")), {
        button: "right",
      });
      await viewer.choose("menuitem", "Copy ncu command");
      const command = await viewer.page.evaluate(() => navigator.clipboard.readText());
      const [, name, skipped] =
        /^ncu .*--kernel-name (\w+) --launch-skip (\d+) --launch-count 1 \S/.exec(command);
      assert.equal(await viewer.text(".notice code"), command);
      const earlier = `kind = 'kernel' AND name LIKE '%${name}%' AND ts < ${kernel.ts}`;
      assert.ok(kernel.name.includes(name));
      assert.equal(
        Number(skipped),
        query(file(), `SELECT count(*) AS n FROM spans WHERE ${earlier}`)[0].n,
      );
    });
  });

test("a tooltip has the event's stack", async (t) => {
  const viewer = await Viewer.open(t, generated("all_shapes"));
  const x = await viewer.scale();
  await viewer.hover(x(2500), (await viewer.y(viewer.row("thread"))) + 20);
  assert.match(await viewer.text(".tooltip"), /^read .* work main app\.c:7$/);
});

async function inked(viewer, name) {
  const ink = await viewer.ink(name);
  return (await viewer.pixels(HIGHLIGHTS))
    .filter(({ color }) => color === ink)
    .sort((a, b) => a.x - b.x);
}

const WAITS = [
  { title: "recorded", file: () => recorded("tests/opencl", "dependencies") },
  {
    title: "imported",
    file: () =>
      publicTrace("hta/critical_path/cuda_event_sync_multi_stream/event_sync_trace.json.gz"),
    ...NEEDS_TRACES,
  },
];

for (const { title, file, skip } of WAITS)
  test(
    `a wait for an event is an orange curve, with details and a path: ${title}`,
    { skip },
    async (t) => {
      const [wait] = query(
        file(),
        `SELECT b.id, b.ts, a.ts + a.dur AS awaited FROM links l JOIN spans a ON a.id = from_id
       JOIN spans b ON b.id = to_id WHERE l.kind = 'event_wait' AND a.kind = 'kernel' ORDER BY b.ts`,
      );
      const viewer = await Viewer.open(t, file(), { view: { events: `${wait.id}_${wait.ts}` } });
      assert.deepEqual(await inked(viewer, "event-wait"), []);
      await viewer.choose("button", "Show dependencies");
      const gap = wait.ts - wait.awaited;
      const x = await viewer.show(wait.awaited - gap / 8, wait.ts + gap / 100);
      const curve = (await inked(viewer, "event-wait")).filter(
        (point) => point.x < x(wait.ts - gap / 2),
      );
      const point = curve.at(-1);
      assert.ok(curve[0].x <= x(wait.awaited + gap / 20));

      await viewer.hover(point.x, point.y);
      assert.equal(await viewer.text(".tooltip h3"), "Wait for an event");
      assertDuration((await viewer.facts(".tooltip")).Gap, gap);
      await viewer.click(point.x, point.y);
      assert.match(await viewer.text(".properties"), /^Wait for an event .* Path /);
      assert.equal(await viewer.find(".properties button.link").count(), 2);
      await viewer.press("Escape", "Escape");
      assert.deepEqual(await inked(viewer, "event-wait"), []);
    },
  );

test("order within a stream is green, the rest is greyed, and focus leaves only relatives", async (t) => {
  const [first, second, last] = query(
    twoStreams(),
    "SELECT id, ts FROM spans WHERE kind = 'kernel' AND name != 'all_gather' ORDER BY ts",
  );
  const viewer = await Viewer.open(t, twoStreams(), { view: { events: `${last.id}_${last.ts}` } });
  await viewer.press("x", "0");
  const x = await viewer.scale();
  const green = await inked(viewer, "in-stream");
  assert.ok(green[0].x < x(second.ts) && green.at(-1).x > x(last.ts) - 10);
  const device = (await viewer.y(viewer.row("device"))) - 7;
  const isPaintedOver = async (ts) => (await viewer.color(x(ts), device, HIGHLIGHTS)) !== undefined;
  assert.deepEqual(
    [await isPaintedOver(first.ts + 50e3), await isPaintedOver(800e3)],
    [true, false],
  );
  const { data } = await viewer.find(HIGHLIGHTS).evaluate((canvas) => ({
    data: [...canvas.getContext("2d").getImageData(0, 0, 1, 1).data],
  }));
  assert.deepEqual(data, [255, 255, 255, 204]);

  await viewer.click(green[0].x, green[0].y);
  assert.deepEqual(await viewer.find(".properties button.link").allInnerTexts(), [
    "gemm",
    "relu",
    "relu",
  ]);

  await viewer.press("Shift+X", "0");
  assert.match(await viewer.text(".narrowings"), /Focus on 6 events/);
  assert.ok(!(await viewer.rowNames()).some((name) => /Stream 8|Ranges/.test(name)));
  assert.deepEqual(await viewer.canvasText(), []);
  assert.ok((await viewer.canvasText(HIGHLIGHTS)).includes("relu"));
  assert.ok(!(await viewer.canvasText(HIGHLIGHTS)).includes("all_gather"));
  await viewer.choose("button", "Hide dependencies");
  await viewer.press("Shift+X", "/");
  await viewer.type("all_gather\n");
  await viewer.go({ view: "" });
  assert.ok((await viewer.canvasText()).includes("all_gather"));
});

test("focus on a recorded kernel keeps what it waited for on other queues", async (t) => {
  const file = recorded("tests/opencl", "dependencies");
  const [kernel] = query(file, "SELECT id, ts FROM spans WHERE kind = 'kernel' AND name = 'b'");
  const viewer = await Viewer.open(t, file, { view: { events: `${kernel.id}_${kernel.ts}` } });
  await viewer.choose("button", "Focus on ancestors and descendants");
  const names = await viewer.find('.label[data-kind="kernel"] .name').allInnerTexts();
  assert.deepEqual(names.sort(), ["a", "b", "c"]);
  assert.equal(await viewer.find('.label[data-kind="ranges"]').count(), 0);
});
