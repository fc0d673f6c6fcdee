import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { longestLaunch, span, SUBJECTS, trace, twoStreams } from "./subjects.js";
import { assertDuration, assertNear, EVENTS, eventually, nanoseconds, Viewer } from "./viewer.js";

for (const { title, file, skip } of SUBJECTS)
  describe(title, { skip }, () => {
    test("keys, the wheel and drags move the view, and each move can be undone", async (t) => {
      const viewer = await Viewer.open(t, file());
      const whole = await viewer.whole();
      const { x, y, width } = await viewer.find("#tracks").boundingBox();
      const pointer = [x + width / 4, y + 100];
      const underPointer = ({ from, length }) => (from + length / 4 - whole.from) / whole.length;
      await viewer.hover(...pointer);
      await viewer.press("w", "w", "w", "w");
      const near = await viewer.range();
      assert.ok(near.length < whole.length / 2);
      assertNear(underPointer(near), 0.25, 0.002);

      const moveBy = async (act) => {
        const before = await viewer.range();
        await act();
        await viewer.settle();
        const after = await viewer.range();
        const [shift, zoom] = [
          (after.from - before.from) / before.length,
          after.length / before.length,
        ];
        return { shift, zoom };
      };
      const holding = (key, act) => async () => {
        await viewer.page.keyboard.down(key);
        await act();
        await viewer.page.keyboard.up(key);
      };
      assert.ok((await moveBy(() => viewer.press("d"))).shift > 0.05);
      assert.ok((await moveBy(() => viewer.press("a"))).shift < -0.05);
      assert.ok((await moveBy(() => viewer.press("s"))).zoom > 1.2);
      assert.ok(
        (await moveBy(holding("Control", () => viewer.page.mouse.wheel(0, -100)))).zoom < 0.8,
      );
      assertNear((await moveBy(() => viewer.page.mouse.wheel(100, 0))).shift, 100 / width, 0.002);
      const dragLeft = (options) => viewer.drag(pointer, [pointer[0] - 50], options);
      assertNear((await moveBy(holding("Shift", dragLeft))).shift, 50 / width, 0.002);
      assertNear((await moveBy(() => dragLeft({ button: "middle" }))).shift, 50 / width, 0.002);

      const before = await viewer.range();
      await viewer.press("0");
      assert.equal((await viewer.address()).view, undefined);
      await viewer.press("u");
      assert.deepEqual(await viewer.range(), before);
    });

    test("a drag selects a range, which can be zoomed to", async (t) => {
      const { kernel } = longestLaunch(file());
      const viewer = await Viewer.open(t, file());
      const x = await viewer.show(kernel.ts - kernel.dur / 4, kernel.ts + 2 * kernel.dur);
      const before = await viewer.range();
      await viewer.drag([x(kernel.ts), 300], [x(kernel.ts + kernel.dur)]);
      const selection = await viewer.range("selection");
      assertNear(selection.from, kernel.ts, kernel.dur / 100);
      assertNear(selection.length, kernel.dur, kernel.dur / 100);
      assertDuration((await viewer.canvasText(".ruler canvas")).at(-1), selection.length);

      await viewer.click(x(kernel.ts + kernel.dur / 2), 400, { button: "right" });
      await viewer.choose("menuitem", "Zoom to selection");
      assertNear((await viewer.range()).length, 1.08 * selection.length, 2);
      await viewer.choose("button", "Undo zoom");
      assert.deepEqual(await viewer.range(), before);

      await viewer.drag([x(selection.to), 300], [x(selection.to) - 100]);
      const moved = await viewer.range("selection");
      assert.ok(moved.from === selection.from && moved.to < selection.to);
      await viewer.press("Escape");
      assert.equal((await viewer.address()).selection, undefined);
    });

    test("the overview shows the run and chooses the view, and the ruler tells the time", async (t) => {
      const viewer = await Viewer.open(t, file());
      const whole = await viewer.whole();
      const { x, y, width } = await viewer.find(".overview").boundingBox();
      assert.ok((await viewer.pixels(".overview canvas:first-child")).length > 100);
      await viewer.drag([x + width / 2, y + 10], [x + 0.6 * width]);
      assertNear((await viewer.range()).from, whole.from + whole.length / 2, whole.length / 500);
      await viewer.drag([x + 0.55 * width, y + 10], [x + 0.35 * width]);
      const { from, length } = await viewer.range();
      assertNear(from, whole.from + 0.3 * whole.length, whole.length / 500);
      assertNear(length, whole.length / 10, whole.length / 500);

      for (const shown of [length, 2000]) {
        const xOf = await viewer.show(from, from + shown);
        const base = await viewer.text(".view-tools > :last-child");
        const ticks = await viewer.find(".ruler canvas").evaluate((canvas) => canvas.texts);
        assert.ok(ticks.length >= 4);
        for (const tick of ticks)
          assertNear(
            xOf(nanoseconds(tick.text) + (base ? nanoseconds(base) : 0)),
            x + tick.x - 5,
            1,
          );
      }
    });

    test("the address brings the whole view back", async (t) => {
      const { kernel } = longestLaunch(file());
      const viewer = await Viewer.open(t, file());
      const x = await viewer.show(kernel.ts - kernel.dur / 4, kernel.ts + 2 * kernel.dur);
      await viewer.click(x(kernel.ts + kernel.dur / 2), await viewer.y(viewer.row("device")));
      await viewer.press("p", "m", "2");
      await viewer.row("kernels").click();
      await viewer.hover(5, 5);
      const look = async () => [
        await viewer.rowNames(),
        await viewer.canvasText(),
        await viewer.text(".panels"),
        await viewer.address(),
      ];
      const before = await look();
      await viewer.page.reload();
      await viewer.settle();
      assert.deepEqual(await look(), before);
      assert.deepEqual(await viewer.selectedIds(), [kernel.id]);
    });
  });

test("an address that makes no sense shows the first view", async (t) => {
  const nonsense = {
    view: "9_x",
    selection: "5",
    open: "7e99_-1",
    pinned: "999",
    panel: "<b>",
    report: "7",
  };
  const viewer = await Viewer.open(t, twoStreams(), { view: nonsense });
  assert.deepEqual(await viewer.address(), { panel: "Analysis" });
});

function dense() {
  const sparse = Array.from({ length: 20000 }, (_, at) => span("quiet", 50 * at, 10));
  const full = Array.from({ length: 20000 }, (_, at) =>
    span("loud", 1e6 + 50 * at, at === 10000 ? 900 : 45),
  );
  return trace("dense.json", [...sparse, ...full.filter((_, at) => at <= 10000 || at > 10018)]);
}

test("a zoomed-out row shows how full it is, and its outlier", async (t) => {
  const viewer = await Viewer.open(t, dense());
  const [x, y] = [await viewer.scale(), await viewer.y(viewer.row("ranges"))];
  const barAt = async (ts) => {
    const column = await viewer.pixels(EVENTS, { x: x(ts), y: y - 9, width: 1, height: 17 });
    return column.filter(({ color }) => color === column.at(-1).color).length / 17;
  };
  assertNear(await barAt(0.53e9), 10 / 50, 0.08);
  assertNear(await barAt(1.23e9), 45 / 50, 0.08);

  const { x: left, width } = await viewer.find("#tracks").boundingBox();
  const outlier = await viewer.ink("outlier");
  const top = await viewer.pixels(EVENTS, { x: left, y: y - 8, width, height: 1 });
  const caps = top.filter(({ color }) => color === outlier);
  assert.ok(caps.length > 0);
  for (const cap of caps) assertNear(cap.x, x(1.5e9), 5);
  await viewer.hover(x(1.5e9), y);
  assertDuration((await viewer.facts(".tooltip")).Duration, 900e3);
});

test("coarse tiles are drawn while finer ones are on their way", async (t) => {
  const viewer = await Viewer.open(t, dense());
  const y = await viewer.y(viewer.row("ranges"));
  const held = [];
  await viewer.page.route("**/api/tiles?*", (route) => held.push(route));
  await viewer.page.evaluate(() => (location.hash = "view=1200000000_1200500000"));
  await eventually(() => assert.ok(held.length));
  assert.equal(await viewer.find(EVENTS).getAttribute("aria-busy"), "true");
  assert.notEqual(await viewer.color(810, y + 5), await viewer.ink("surface"));
  assert.deepEqual(await viewer.canvasText(), []);

  await viewer.page.unroute("**/api/tiles?*");
  await Promise.allSettled(held.map((route) => route.continue()));
  await viewer.settle();
  assert.deepEqual(await viewer.canvasText(), Array(10).fill("loud"));
});
